#ifdef FMI2_FUNCTION_PREFIX
#define FMI(name) PASTE(FMI2_FUNCTION_PREFIX, fmi2##name)
#else
#define FMI(name) fmi2##name
#endif

typedef void (*Logger)(void* environment, const char* name, int status, const char* category, const char* format, ...);

typedef struct {
    Logger logger;
    void (*allocate)(void);
    void (*release)(void);
    void (*step_finished)(void);
    void* environment;
} Callbacks;

static void write_log(const Instance* instance, int status, const char* message) {
    ((Logger)instance->logger)(instance->environment, instance->name, status,
                               status == status_error ? "logStatusError" : "logStatusWarning", message);
}

EXPORTED const char* FMI(GetTypesPlatform)(void) { return "default"; }
EXPORTED const char* FMI(GetVersion)(void) { return "2.0"; }

EXPORTED void* FMI(Instantiate)(const char* name, int type, const char* token, const char* resources,
                                const Callbacks* callbacks, int is_visible, int logs) {
    const int co_simulation = 1;
    (void)resources, (void)is_visible, (void)logs;
    if (type != co_simulation || !callbacks) return NULL;
    return instantiate(name, token, (void (*)(void))callbacks->logger, callbacks->environment);
}

EXPORTED void FMI(FreeInstance)(void* instance) { free(instance); }
EXPORTED int FMI(Reset)(void* instance) { return reset(instance); }

EXPORTED int FMI(GetReal)(void* instance, const unsigned* references, size_t count, double* values) {
    return get_values(instance, references, count, values, variable_count);
}

EXPORTED int FMI(SetReal)(void* instance, const unsigned* references, size_t count, const double* values) {
    return set_values(instance, references, count, values);
}

EXPORTED int FMI(GetDirectionalDerivative)(void* instance, const unsigned* unknowns, size_t unknown_count,
                                           const unsigned* knowns, size_t known_count, const double* seed, double* derivatives) {
    return get_derivatives(instance, unknowns, unknown_count, knowns, known_count, seed, derivatives);
}

EXPORTED int FMI(GetFMUstate)(void* instance, void** state) { return get_state(instance, state); }
EXPORTED int FMI(SetFMUstate)(void* instance, void* state) { return set_state(instance, state); }
EXPORTED int FMI(FreeFMUstate)(void* instance, void** state) { return (void)instance, free_state(state); }

#define NO_STATUS(name) \
    EXPORTED int FMI(name)(void* instance) { return instance ? status_discard : status_error; }

ACCEPTED(SetDebugLogging)
ACCEPTED(SetupExperiment)
ACCEPTED(EnterInitializationMode)
ACCEPTED(ExitInitializationMode)
ACCEPTED(DoStep)
ACCEPTED(Terminate)
NO_VARIABLES(GetInteger)
NO_VARIABLES(GetBoolean)
NO_VARIABLES(GetString)
NO_VARIABLES(SetInteger)
NO_VARIABLES(SetBoolean)
NO_VARIABLES(SetString)
NO_STATUS(GetStatus)
NO_STATUS(GetRealStatus)
NO_STATUS(GetIntegerStatus)
NO_STATUS(GetBooleanStatus)
NO_STATUS(GetStringStatus)
REFUSED(SerializedFMUstateSize)
REFUSED(SerializeFMUstate)
REFUSED(DeSerializeFMUstate)
REFUSED(SetRealInputDerivatives)
REFUSED(GetRealOutputDerivatives)
REFUSED(CancelStep)
