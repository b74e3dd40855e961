#include "cli/options.h"

#include "common/base/macros.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void list_options(const Command *command, Arguments *arguments) {
    const OptionList *lists[] = {&command->options, command->shared[0], command->shared[1],
                                 command->shared[2]};
    for (int list = 0; list < COUNT_OF(lists); list++)
        for (int i = 0; lists[list] && i < lists[list]->count; i++)
            arguments->options[arguments->option_count++] = &lists[list]->options[i];
}

static bool is_named(const char *name, const char *word, size_t length) {
    return name && strlen(name) == length && strncmp(name, word, length) == 0;
}

static int find_option(const Arguments *arguments, const char *word, size_t length) {
    for (int i = 0; i < arguments->option_count; i++)
        if (is_named(arguments->options[i]->name, word, length) ||
            is_named(arguments->options[i]->short_name, word, length))
            return i;
    return -1;
}

static Status unknown_option(const Arguments *arguments, const char *word, Error *error) {
    const char *names[MAX_OPTIONS + 1] = {"--help"};
    for (int i = 0; i < arguments->option_count; i++)
        names[i + 1] = arguments->options[i]->name;
    return BAD_INPUT(error, "unknown option '%s'; %s", word,
                     suggest((TextList){names, arguments->option_count + 1}, word).text);
}

// `next` is the position of the word after this one.
static Status take_option(const char *word, TextList words, int *next, Arguments *arguments, Error *error) {
    size_t length = strcspn(word, "=");
    int found = find_option(arguments, word, length);
    if (found < 0)
        return unknown_option(arguments, word, error);
    const Option *option = arguments->options[found];
    const char *value = word[length] ? word + length + 1 : NULL;
    if (option->value && !value && *next < words.count)
        value = words.items[(*next)++];
    if (option->value && (!value || !*value))
        return BAD_INPUT(error, "%s needs a value: %s", option->name, option->value);
    if (!option->value && value)
        return BAD_INPUT(error, "%s takes no value", option->name);
    TextList *values = &arguments->values[found];
    const char **items =
        arena_grow(&arguments->arena, (void *)values->items, (size_t)values->count, sizeof *items);
    if (!items)
        return NO_MEMORY(error);
    items[values->count] = value;
    *values = (TextList){items, values->count + 1};
    return STATUS_OK;
}

Status arguments_parse(const Command *command, TextList words, Arguments *arguments, Error *error) {
    *arguments = (Arguments){0};
    list_options(command, arguments);
    bool operands_only = false;
    for (int next = 0; next < words.count;) {
        const char *word = words.items[next++];
        if (operands_only || word[0] != '-' || !word[1]) {
            if (arguments->operand_count == command->most_operands)
                return BAD_INPUT(error, "unexpected argument '%s'; usage: ufmsweep %s %s", word,
                                 command->name, command->usage);
            arguments->operands[arguments->operand_count++] = word;
        } else if (strcmp(word, "--") == 0 && command->takes_rest) {
            arguments->rest = (TextList){words.items + next, words.count - next};
            break;
        } else if (strcmp(word, "--") == 0) {
            operands_only = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            arguments->help = true;
        } else {
            TRY(take_option(word, words, &next, arguments, error));
        }
    }
    if (arguments->operand_count < command->least_operands && !arguments->help)
        return BAD_INPUT(error, "an argument is missing; usage: ufmsweep %s %s", command->name,
                         command->usage);
    return STATUS_OK;
}

void command_print_help(const Command *command) {
    Arguments arguments = {0};
    list_options(command, &arguments);
    printf("usage: ufmsweep %s %s\n\n%s\n%s", command->name, command->usage, command->summary,
           arguments.option_count ? "\n" : "");
    for (int i = 0; i < arguments.option_count; i++) {
        const Option *option = arguments.options[i];
        char form[64];
        snprintf(form, sizeof form, "%s%s%s %s", option->short_name ? option->short_name : "",
                 option->short_name ? ", " : "", option->name, option->value ? option->value : "");
        printf(strlen(form) > 24 ? "  %s\n%27s%s\n" : "  %-24s %s%s\n", form, "", option->help);
    }
}

TextList option_values(const Arguments *arguments, const char *name) {
    int found = find_option(arguments, name, strlen(name));
    return found < 0 ? (TextList){0} : arguments->values[found];
}

bool option_given(const Arguments *arguments, const char *name) {
    return option_values(arguments, name).count > 0;
}

const char *option_text(const Arguments *arguments, const char *name) {
    TextList values = option_values(arguments, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

static size_t item_length(const char *text) {
    size_t length = 0;
    for (bool bracketed = false; text[length] && (bracketed || text[length] != ','); length++)
        bracketed = text[length] == '[' || (bracketed && text[length] != ']');
    return length;
}

Status option_list(const Arguments *arguments, const char *name, Arena *arena, TextList *items,
                   Error *error) {
    TextList values = option_values(arguments, name);
    const char **list = NULL;
    int count = 0;
    for (int i = 0; i < values.count; i++) {
        const char *rest = values.items[i];
        do {
            rest += strspn(rest, " ");
            size_t length = item_length(rest);
            if (length == 0)
                return BAD_INPUT(error, "%s: the list '%s' has an empty item", name, values.items[i]);
            const char *item = arena_copy(arena, rest, length);
            list = arena_grow(arena, (void *)list, (size_t)count, sizeof *list);
            if (!list || !item)
                return NO_MEMORY(error);
            list[count++] = item;
            rest += length;
        } while (*rest++);
    }
    *items = (TextList){list, count};
    return STATUS_OK;
}

Status option_choice(const Arguments *arguments, const char *name, TextList choices, int *position,
                     Error *error) {
    const char *text = option_text(arguments, name);
    if (text)
        *position = text_find(choices, text);
    return text && *position < 0
               ? BAD_INPUT(error, "%s: '%s' is not a choice; %s", name, text, suggest(choices, text).text)
               : STATUS_OK;
}

Status option_count(const Arguments *arguments, const char *name, int most, int *count, Error *error) {
    const char *text = option_text(arguments, name);
    double number;
    if (!text)
        return STATUS_OK;
    if (!parse_number(text, &number) || number != floor(number) || number < 1 || number > most)
        return BAD_INPUT(error, "%s: it must be a whole number from 1 to %d, not '%s'", name, most, text);
    *count = (int)number;
    return STATUS_OK;
}

Status option_duration(const Arguments *arguments, const char *name, double *seconds, Error *error) {
    const char *text = option_text(arguments, name);
    if (text && (!parse_duration(text, seconds) || *seconds <= 0))
        return BAD_INPUT(error, "%s: '%s' is not a time above zero; write 90s, 15m, 2h or HH:MM:SS", name,
                         text);
    return STATUS_OK;
}
