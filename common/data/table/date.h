// Dates and times as tables spell them.
#ifndef UFM_DATA_TABLE_DATE_H
#define UFM_DATA_TABLE_DATE_H

#include "common/data/schema.h"

// Gives seconds since 1970, in UTC if the text has a zone. A time alone, or pandas' "2 days 03:00:00", is
// its own seconds. A date such as 1/2/03 is read in the given order, and not at all without one.
bool date_parse(const char *text, DateOrder order, double *seconds);

#endif
