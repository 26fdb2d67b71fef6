/* What FMI 2 and 3 share. The model has no state: its outputs follow its inputs at once. The
 * standard's types are spelt out, so that this needs none of its headers. */
#include <stdlib.h>
#include <string.h>

#if defined _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED
#endif
#define PASTE_AGAIN(a, b) a##b
#define PASTE(a, b) PASTE_AGAIN(a, b)

enum { status_ok = 0, status_warning = 1, status_discard = 2, status_error = 3 };
enum { first_bound = parameter_count + quantity_count, variable_count = first_bound + quantity_count };

typedef struct {
    double values[variable_count + 1]; /* by value reference; the last is the time */
    int is_current;
    int is_outside;
} State;

typedef struct {
    State state;
    void (*logger)(void); /* of the version's own type */
    void* environment;
    char name[];
} Instance;

static void write_log(const Instance* instance, int status, const char* message);

static int report(const Instance* instance, int status, const char* message) {
    if (instance && instance->logger) write_log(instance, status, message);
    return status;
}

static int reset(Instance* instance) {
    memset(&instance->state, 0, sizeof(State));
    memcpy(instance->state.values, start_values, sizeof start_values);
    return status_ok;
}

static Instance* instantiate(const char* name, const char* token, void (*logger)(void), void* environment) {
    Instance* const instance = name ? calloc(1, sizeof(Instance) + strlen(name) + 1) : NULL;
    if (!instance) return NULL;
    instance->logger = logger;
    instance->environment = environment;
    memcpy(instance->name, name, strlen(name));
    reset(instance);
    if (token && strcmp(token, model_token) == 0) return instance;
    report(instance, status_error, "the description is that of another model");
    free(instance);
    return NULL;
}

/* It warns once each time that the inputs leave their ranges. */
static int update(Instance* instance) {
    State* const state = &instance->state;
    const int was_outside = state->is_outside;
    if (state->is_current) return status_ok;
    state->is_outside = MODEL(predict)(state->values, state->values + parameter_count, state->values + first_bound);
    state->is_current = 1;
    if (!state->is_outside || was_outside) return status_ok;
    return report(instance, status_warning, "an input is outside its range: it is held at the nearer end, and the bounds are NaN");
}

static int are_within(const unsigned* references, size_t count, unsigned first, unsigned end) {
    for (size_t i = 0; i < count; ++i) {
        if (references[i] < first || references[i] >= end) return 0;
    }
    return 1;
}

static int get_values(Instance* instance, const unsigned* references, size_t count, double* values, unsigned end) {
    if (!are_within(references, count, 0, end)) return report(instance, status_error, "there is no such variable");
    const int status = update(instance);
    for (size_t i = 0; i < count; ++i) values[i] = instance->state.values[references[i]];
    return status;
}

static int set_values(Instance* instance, const unsigned* references, size_t count, const double* values) {
    if (!are_within(references, count, 0, parameter_count)) return report(instance, status_error, "only inputs can be set");
    for (size_t i = 0; i < count; ++i) instance->state.values[references[i]] = values[i];
    instance->state.is_current = 0;
    return status_ok;
}

/* By a difference towards the middle of the range. */
static double slope_of_bound(const State* state, unsigned quantity, unsigned parameter) {
    const double value = state->values[parameter];
    const double low = MODEL(ranges)[parameter][0];
    const double span = MODEL(ranges)[parameter][1] - low;
    const double share = sizeof(real) < sizeof(double) ? 1e-3 : 1e-7;
    const double step = (value < start_values[parameter] ? share : -share) * (low > 0 && value < span ? value : span);
    double moved[parameter_count], quantities[quantity_count], bounds[quantity_count];
    memcpy(moved, state->values, sizeof moved);
    moved[parameter] += step;
    MODEL(predict)(moved, quantities, bounds);
    return (bounds[quantity] - state->values[first_bound + quantity]) / step;
}

static int get_derivatives(Instance* instance, const unsigned* unknowns, size_t unknown_count, const unsigned* knowns,
                           size_t known_count, const double* seed, double* derivatives) {
    double jacobian[quantity_count * parameter_count];
    if (!are_within(unknowns, unknown_count, parameter_count, variable_count) ||
        !are_within(knowns, known_count, 0, parameter_count)) {
        return report(instance, status_error, "derivatives are those of outputs in inputs");
    }
    const int status = update(instance);
    MODEL(jacobian)(instance->state.values, jacobian);
    for (size_t i = 0; i < unknown_count; ++i) {
        derivatives[i] = 0;
        for (size_t j = 0; j < known_count; ++j) {
            derivatives[i] += seed[j] * (unknowns[i] < first_bound
                                             ? jacobian[(unknowns[i] - parameter_count) * parameter_count + knowns[j]]
                                             : slope_of_bound(&instance->state, unknowns[i] - first_bound, knowns[j]));
        }
    }
    return status;
}

static int get_state(const Instance* instance, void** state) {
    if (!*state) *state = malloc(sizeof(State));
    if (!*state) return report(instance, status_error, "out of memory");
    memcpy(*state, &instance->state, sizeof(State));
    return status_ok;
}

static int set_state(Instance* instance, const void* state) {
    memcpy(&instance->state, state, sizeof(State));
    return status_ok;
}

static int free_state(void** state) {
    if (state) {
        free(*state);
        *state = NULL;
    }
    return status_ok;
}

/* The standard wants every function to exist. These ignore all arguments but the first. */
#define ACCEPTED(name) \
    EXPORTED int FMI(name)(void* instance) { return instance ? status_ok : status_error; }
#define REFUSED(name) \
    EXPORTED int FMI(name)(void* instance) { return report(instance, status_error, #name " is not supported"); }
/* There is no variable of such a type, so only an empty list is right. */
#define NO_VARIABLES(name) \
    EXPORTED int FMI(name)(void* instance, const unsigned* references, size_t count) { \
        return count == 0 || !references ? status_ok : report(instance, status_error, "there is no such variable"); \
    }
