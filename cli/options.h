// A command's options, as a table from which both the parsing and the help follow.
#ifndef UFM_CLI_OPTIONS_H
#define UFM_CLI_OPTIONS_H

#include "common/base/arena.h"
#include "common/base/text.h"

enum { MAX_OPTIONS = 48, MAX_OPERANDS = 2 };

typedef struct {
    const char *name;  // "--time-limit"
    const char *value; // what the help calls it; NULL for a flag
    const char *help;
    const char *short_name; // "-o", or NULL
} Option;

typedef struct {
    const Option *options;
    int count;
} OptionList;

// Options are looked up by name; asking for one that the command lacks finds it not given.
typedef struct {
    Arena arena;
    const Option *options[MAX_OPTIONS];
    TextList values[MAX_OPTIONS];
    int option_count;
    const char *operands[MAX_OPERANDS];
    int operand_count;
    TextList rest; // after "--"
    bool help;
} Arguments;

typedef struct {
    const char *name, *usage, *summary;
    int least_operands, most_operands;
    OptionList options;
    const OptionList *shared[3]; // with other commands; or NULL
    bool takes_rest, on_all_ranks;
    Status (*run)(const Arguments *arguments, Error *error);
} Command;

// `words` follow the command's name. Free the arguments' arena in any case.
Status arguments_parse(const Command *command, TextList words, Arguments *arguments, Error *error);
void command_print_help(const Command *command);

TextList option_values(const Arguments *arguments, const char *name);
bool option_given(const Arguments *arguments, const char *name);

// The last value given, or NULL.
const char *option_text(const Arguments *arguments, const char *name);

// Every value given, cut at the commas that are outside brackets: "a,b[0,2]" is two items.
Status option_list(const Arguments *arguments, const char *name, Arena *arena, TextList *items, Error *error);

// These leave the result as it is when the option is not given.
Status option_choice(const Arguments *arguments, const char *name, TextList choices, int *position,
                     Error *error);
Status option_count(const Arguments *arguments, const char *name, int most, int *count, Error *error);
Status option_duration(const Arguments *arguments, const char *name, double *seconds, Error *error);

#endif
