#include "report/phrase.h"

#include "common/base/encoding.h"

#include <math.h>

Phrase phrase_format(const char *format, ...) {
    Phrase phrase;
    PRINT_ARGUMENTS(phrase.text, format);
    text_mend_utf8(phrase.text);
    return phrase;
}

void phrase_append(Phrase *list, const char *part) {
    if (*part)
        *list = phrase_format("%s%s%s", list->text, *list->text ? ", " : "", part);
}

Phrase phrase_value(const Study *study, const Settings *settings, Key key) {
    double value = settings->of[key];
    if (key_info(key)->kind == VALUE_REFERENCE) {
        const char *name = study->names[key].items[(int)value];
        return phrase_format("%s", *name ? name : "none");
    }
    if (key == KEY_FEATURE_DECAY && value == FOLLOWS_WEIGHT_DECAY)
        return phrase_format("as weight_decay");
    if (key_info(key)->kind == VALUE_REAL)
        return phrase_format("%.6g", value);
    return phrase_format("%s", key_format(key, value).text);
}

Phrase phrase_settings(const Study *study, const Settings *settings, KeySet keys) {
    Phrase list = {""};
    for (Key key = 0; key < KEY_COUNT; key++) {
        if (!(keys & KEY_BIT(key)))
            continue;
        Phrase value = phrase_value(study, settings, key);
        bool speaks_for_itself = key == KEY_DATASET || key == KEY_ARCHITECTURE;
        if (!speaks_for_itself)
            value = phrase_format("%s %s", key_info(key)->name, value.text);
        phrase_append(&list, value.text);
    }
    return list;
}

Phrase phrase_number(double value) {
    return isnan(value) ? phrase_format("–") : phrase_format("%.3g", value);
}

Phrase phrase_states(const int counts[STATE_COUNT]) {
    Phrase list = {""};
    for (State state = 0; state < STATE_COUNT; state++)
        if (counts[state] > 0)
            phrase_append(&list, phrase_format("%d %s", counts[state], state_name(state)).text);
    return list;
}
