// A Python call's arguments, bound to one of the bundle's signatures.
#include "python/extension/extension.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_BYTES = 1024, LUA_DIGITS = 14 };

// What the keywords say before the signature is known.
typedef struct {
    char choices[TEXT_BYTES];
    PyObject *stream;
} Keywords;

// The place of `name` in a list of structs that each start with their name, or -1.
static int place_in(const void *list, size_t count, size_t item_bytes, const char *name)
{
    for (size_t k = 0; k < count; k++)
        if (strcmp(*(const char *const *)((const char *)list + k * item_bytes), name) == 0)
            return (int)k;
    return -1;
}

#define PLACE_IN(list, count, name) place_in(list, count, sizeof *(list), name)

static void append(char text[TEXT_BYTES], const char *separator, const char *word)
{
    const size_t length = strlen(text);
    snprintf(text + length, TEXT_BYTES - length, "%s%s", length ? separator : "", word);
}

// Raises the problem, followed by what a call takes.
static bool refuse(const HeddleInterface *interface, const HeddleSignature *signature, const char *problem,
                   const char *name)
{
    char arrays[TEXT_BYTES] = "", keywords[TEXT_BYTES] = "";
    for (size_t k = 0; k < signature->array_count; k++)
        append(arrays, ", ", signature->arrays[k].name);
    for (size_t k = 0; k < signature->scalar_count; k++)
        append(keywords, ", ", signature->scalars[k].name);
    for (size_t k = 0; k < signature->choice_count; k++)
        append(keywords, ", ", signature->choices[k].name);
    for (size_t k = 0; k < interface->size_count; k++)
        append(keywords, ", ", interface->sizes[k]);
    append(keywords, ", ", "stream");
    return raise_as("ArgumentTypeError", "%s%s; %s takes the arrays %s, and the keywords %s", problem, name,
                    interface->name, arrays, keywords);
}

static bool refuse_value(const char *name, const char *wanted, PyObject *value)
{
    if (!PyErr_ExceptionMatches(PyExc_Exception)) // such as Ctrl-C
        return false;
    return raise_as(PyErr_ExceptionMatches(PyExc_OverflowError) ? "ArgumentError" : "ArgumentTypeError",
                    "%s must be %s, not %R", name, wanted, value);
}

static bool read_integer(const char *name, PyObject *value, bool is_u64, int64_t *integer)
{
    PyObject *whole = PyNumber_Index(value);
    if (!whole)
        return refuse_value(name, "an integer", value);
    *integer = is_u64 ? (int64_t)PyLong_AsUnsignedLongLong(whole) : PyLong_AsLongLong(whole);
    Py_DECREF(whole);
    return !PyErr_Occurred() || refuse_value(name, "within the range of its type", value);
}

// NumPy's bool is no integer.
static bool read_bool(const char *name, PyObject *value, int64_t *integer)
{
    const double real = PyFloat_AsDouble(value);
    *integer = real == 1;
    if (PyErr_Occurred())
        return refuse_value(name, "True or False", value);
    return real == 0 || real == 1 ||
           raise_as("ArgumentError", "%s must be True or False, not %R", name, value);
}

static bool read_scalar(const HeddleScalar *scalar, PyObject *value, HeddleNumber *number)
{
    if (scalar->type.code == HEDDLE_BOOL)
        return read_bool(scalar->name, value, &number->integer);
    if (!heddle_type_is_real(scalar->type))
        return read_integer(scalar->name, value, scalar->type.code == HEDDLE_UINT && scalar->type.bits == 64,
                            &number->integer);
    number->real = PyFloat_AsDouble(value);
    return !PyErr_Occurred() || refuse_value(scalar->name, "a number", value);
}

static bool read_size(const char *name, PyObject *value, int64_t *size)
{
    return read_integer(name, value, false, size) &&
           (*size != HEDDLE_UNKNOWN || raise_as("ArgumentError", "%s cannot be %R", name, value));
}

// NaN, which equals nothing, if it is no number.
static double number_in(const char *text)
{
    const double number = PyOS_string_to_double(text, NULL, NULL);
    const bool failed = PyErr_Occurred();
    PyErr_Clear();
    return failed ? NAN : number;
}

// With the digits that Lua prints.
static double rounded_number_in(const char *text)
{
    char *rounded = PyOS_double_to_string(number_in(text), 'g', LUA_DIGITS, 0, NULL);
    const double number = number_in(rounded ? rounded : text);
    PyMem_Free(rounded);
    return number;
}

// The bundle's spelling of a choice's value, which has true for Python's True and 2 for its 2.0.
static const char *spelling_of(const HeddleInterface *interface, const char *name, const char *word)
{
    const char *lua_word = strcmp(word, "True") == 0 ? "true" : strcmp(word, "False") == 0 ? "false" : word;
    const bool numeric = word[0] && strchr("-0123456789", word[0]);
    const char *found = word;
    for (size_t s = 0; s < interface->signature_count; s++) {
        const HeddleSignature *signature = interface->signatures[s];
        const int k = PLACE_IN(signature->choices, signature->choice_count, name);
        const char *held = k < 0 ? "" : signature->choices[k].value;
        if (strcmp(held, word) == 0)
            return word;
        const bool is_real = strpbrk(held, ".e") != NULL;
        if (strcmp(held, lua_word) == 0 ||
            (numeric && number_in(held) == (is_real ? rounded_number_in : number_in)(word)))
            found = held;
    }
    return found;
}

static bool add_choice(const HeddleInterface *interface, Keywords *keywords, const char *name,
                       PyObject *value)
{
    PyObject *text = PyObject_Str(value);
    const char *word = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    if (word) {
        append(keywords->choices, " ", name);
        append(keywords->choices, "=", spelling_of(interface, name, word));
    }
    Py_XDECREF(text);
    return word != NULL;
}

static bool is_scalar_of_any(const HeddleInterface *interface, const char *name)
{
    for (size_t k = 0; k < interface->signature_count; k++)
        if (PLACE_IN(interface->signatures[k]->scalars, interface->signatures[k]->scalar_count, name) >= 0)
            return true;
    return false;
}

// Scalars wait for the signature, which gives their types.
static bool read_keyword(const HeddleInterface *interface, const char *name, PyObject *value, Call *call,
                         Keywords *keywords)
{
    const HeddleSignature *like = call->arrays.like;
    int k = PLACE_IN(like->arrays, like->array_count, name);
    const bool is_choice = PLACE_IN(like->choices, like->choice_count, name) >= 0;
    k = k >= 0 && is_choice && !PyObject_HasAttrString(value, "__dlpack__") ? -1 : k;
    if (k >= 0 && call->arrays.objects[k])
        return refuse(interface, like, "two arrays are given for ", name);
    if (k >= 0)
        return (call->arrays.objects[k] = value) != NULL;
    if ((k = PLACE_IN(interface->sizes, interface->size_count, name)) >= 0)
        return read_size(name, value, &call->sizes[k]);
    if (is_choice)
        return add_choice(interface, keywords, name, value);
    if (is_scalar_of_any(interface, name))
        return true;
    keywords->stream = value;
    return strcmp(name, "stream") == 0 || refuse(interface, like, "unknown keyword ", name);
}

// Whether the call has all its arrays: so many by position, and the rest by name. A case may share the name
// of an array, so only an object with DLPack counts.
static bool has_arrays_of(const HeddleSignature *signature, size_t positional, PyObject *named)
{
    bool has = positional <= signature->array_count;
    for (size_t k = positional; has && k < signature->array_count; k++) {
        PyObject *value = PyDict_GetItemString(named, signature->arrays[k].name);
        has = value && PyObject_HasAttrString(value, "__dlpack__");
    }
    return has;
}

// Signatures nearly always have the same arrays. Where they do not, it is the one that takes the most of the
// call's.
static const HeddleSignature *best_taking(const HeddleInterface *interface, size_t positional,
                                          PyObject *named)
{
    const HeddleSignature *best = NULL;
    for (size_t k = 0; interface->signature_count > 1 && k < interface->signature_count; k++) {
        const HeddleSignature *signature = interface->signatures[k];
        if ((!best || signature->array_count > best->array_count) &&
            has_arrays_of(signature, positional, named))
            best = signature;
    }
    return best ? best : interface->signatures[0];
}

static bool read_arguments(const HeddleInterface *interface, PyObject *positional, PyObject *named,
                           Call *call, Keywords *keywords)
{
    Arrays *arrays = &call->arrays;
    const size_t given = (size_t)PyTuple_Size(positional);
    arrays->like = best_taking(interface, given, named);
    arrays->count = arrays->like->array_count;
    if (given > arrays->count)
        return refuse(interface, arrays->like, "too many arguments", "");
    for (size_t k = 0; k < arrays->count; k++)
        arrays->objects[k] = k < given ? PyTuple_GetItem(positional, (Py_ssize_t)k) : NULL;
    for (size_t k = 0; k < interface->size_count; k++)
        call->sizes[k] = HEDDLE_UNKNOWN;
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(named, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name || !read_keyword(interface, name, value, call, keywords))
            return false;
    }
    for (size_t k = given; k < arrays->count; k++)
        if (!arrays->objects[k])
            return refuse(interface, arrays->like, "missing the array ", arrays->like->arrays[k].name);
    return true;
}

// The keywords were placed before the signature was known, so it may have an array elsewhere, or lack a
// scalar.
static bool check_keyword(const HeddleInterface *interface, const HeddleSignature *signature,
                          const Call *call, const char *name, PyObject *value)
{
    const HeddleSignature *like = call->arrays.like;
    const int k = PLACE_IN(like->arrays, like->array_count, name);
    if (k >= 0 && call->arrays.objects[k] == value)
        return strcmp(signature->arrays[k].name, name) == 0 ||
               refuse(interface, signature, "the cases differ in their arrays, so give by position ", name);
    return !is_scalar_of_any(interface, name) ||
           PLACE_IN(interface->sizes, interface->size_count, name) >= 0 ||
           PLACE_IN(signature->choices, signature->choice_count, name) >= 0 ||
           refuse(interface, signature, "this case has no keyword ", name);
}

static bool read_scalars(const HeddleInterface *interface, PyObject *named, Call *call)
{
    const HeddleSignature *signature = call->launch.signature;
    HeddleNumber *scalars = call->scalars;
    for (size_t k = 0; k < signature->scalar_count; k++)
        scalars[k] = signature->scalars[k].default_value;
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(named, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        const int k = PLACE_IN(signature->scalars, signature->scalar_count, name);
        if (k >= 0 ? !read_scalar(&signature->scalars[k], value, &scalars[k])
                   : !check_keyword(interface, signature, call, name, value))
            return false;
    }
    return true;
}

bool call_bind(const Bundle *self, PyObject *positional, PyObject *keywords, Call *call)
{
    Arrays *arrays = &call->arrays;
    Keywords early;
    early.choices[0] = '\0';
    early.stream = Py_None;
    arrays->capsules = NULL;
    if (!read_arguments(self->interface, positional, keywords, call, &early) ||
        !arrays_view(self, arrays, early.stream))
        return false;
    HeddleError error;
    const HeddleSignature *signature =
        heddle_match(self->bundle, early.choices, arrays->views, arrays->count, call->sizes, &error);
    if (!signature)
        return raise_launcher_error(&error);
    for (size_t k = 0; k < arrays->count; k++)
        call->pointers[k] = arrays->views[k].data;
    call->launch = (HeddleCall){.signature = signature,
                                .sizes = call->sizes,
                                .arrays = call->pointers,
                                .scalars = call->scalars,
                                .stream = arrays->stream};
    return arrays_check_places(arrays, signature) && read_scalars(self->interface, keywords, call);
}
