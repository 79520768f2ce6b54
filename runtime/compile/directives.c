#include "runtime/compile/directives.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static size_t splice_length(const char *at)
{
    return string_starts(at, "\\\n") ? 2 : string_starts(at, "\\\r\n") ? 3 : 0;
}

// 0 where no comment starts.
static size_t comment_length(const char *at)
{
    if (at[0] != '/' || (at[1] != '*' && at[1] != '/'))
        return 0;
    const char *end = at + 2;
    if (at[1] == '*')
        return (end = strstr(end, "*/")) ? (size_t)(end + 2 - at) : strlen(at);
    while (*(end += strcspn(end, "\\\n")) == '\\')
        end += splice_length(end) ? splice_length(end) : 1;
    return (size_t)(end - at);
}

// Of the raw string that the word before `quote` opens; 0 if it opens none.
static size_t raw_string_length(const char *word, const char *quote)
{
    const char *opening = quote + 1,
               *prefix = word + (string_starts(word, "u8") ? 2 : strchr("LuU", *word) != NULL);
    if (*quote != '"' || *prefix != 'R' || prefix + 1 != quote)
        return 0;
    const size_t length = strcspn(opening, "() \\\t\r\n");
    if (opening[length] != '(')
        return 0;
    for (const char *at = opening + length; (at = strchr(at, ')')); at++)
        if (strncmp(at + 1, opening, length) == 0 && at[1 + length] == '"')
            return (size_t)(at + length + 2 - quote);
    return strlen(quote);
}

// Of a word, a number, a literal, or else one character.
static size_t token_length(const char *at)
{
    size_t length = 0;
    while (is_in_word(at[length]) || (length && isdigit((unsigned char)*at) && at[length] == '\''))
        length++;
    if (length)
        return length + raw_string_length(at, at + length);
    if (*at != '"' && *at != '\'')
        return 1;
    for (length = 1; at[length] && at[length] != '\n' && at[length] != *at; length++)
        length += at[length] == '\\' && at[length + 1];
    return at[length] == *at ? length + 1 : 1;
}

// Of the <NAME> after `line`, if that is an #include. Nothing in it is a comment.
static size_t header_name_length(const char *line, const char *at)
{
    const char *operand = *at == '<' ? directive_operand(line + strspn(line, " \t"), "include") : NULL;
    return operand && !*operand ? strcspn(at, ">\n") : 0;
}

static const char *read_line(DirectiveReader *reader)
{
    reader->line.length = 0;
    text_append(&reader->line, "");
    for (size_t length; *reader->at && *reader->at != '\n'; reader->at += length) {
        if ((length = splice_length(reader->at)))
            continue;
        if ((length = comment_length(reader->at)))
            text_append(&reader->line, " ");
        else if ((length = header_name_length(reader->line.data, reader->at)))
            text_add(&reader->line, reader->at, length);
        else
            text_add(&reader->line, reader->at, length = token_length(reader->at));
    }
    return reader->line.data + strspn(reader->line.data, " \t");
}

const char *directive_next(DirectiveReader *reader)
{
    // Outside a directive, C++ has no use for a #.
    for (size_t length; *(reader->at += strspn(reader->at, " \t\r\n\f\xEF\xBB\xBF")); reader->at += length) {
        if (*reader->at == '#') {
            reader->start = reader->at++;
            return read_line(reader);
        }
        if ((length = comment_length(reader->at)))
            continue;
        length = token_length(reader->at);
        reader->braces += (*reader->at == '{') - (*reader->at == '}');
        reader->met_code = true;
    }
    text_free(&reader->line);
    return NULL;
}

const char *directive_operand(const char *directive, const char *name)
{
    const size_t length = strlen(name);
    if (strncmp(directive, name, length) != 0 || is_in_word(directive[length]))
        return NULL;
    return directive + length + strspn(directive + length, " \t");
}

bool directive_is_test(const char *directive)
{
    return string_starts(directive, "if") || string_starts(directive, "elif");
}

DirectiveNesting directive_nesting(const char *directive)
{
    if (string_starts(directive, "if"))
        return DIRECTIVE_OPENS;
    if (string_starts(directive, "el"))
        return DIRECTIVE_TURNS;
    return string_starts(directive, "endif") ? DIRECTIVE_CLOSES : DIRECTIVE_OTHER;
}

char *identifier_next(const char **at)
{
    while (**at) {
        const char *start = *at;
        *at += token_length(start);
        if (is_in_word(*start) && !isdigit((unsigned char)*start))
            return string_format("%.*s", (int)(*at - start), start);
    }
    return NULL;
}
