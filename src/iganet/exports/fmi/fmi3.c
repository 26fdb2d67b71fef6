#include <stdbool.h>

#ifdef FMI3_FUNCTION_PREFIX
#define FMI(name) PASTE(FMI3_FUNCTION_PREFIX, fmi3##name)
#else
#define FMI(name) fmi3##name
#endif

typedef void (*Logger)(void* environment, int status, const char* category, const char* message);

static void write_log(const Instance* instance, int status, const char* message) {
    ((Logger)instance->logger)(instance->environment, status,
                               status == status_error ? "logStatusError" : "logStatusWarning", message);
}

static int wrong_length(const Instance* instance) {
    return report(instance, status_error, "each variable has one value");
}

EXPORTED const char* FMI(GetVersion)(void) { return "3.0"; }
EXPORTED void* FMI(InstantiateModelExchange)(void) { return NULL; }
EXPORTED void* FMI(InstantiateScheduledExecution)(void) { return NULL; }

EXPORTED void* FMI(InstantiateCoSimulation)(const char* name, const char* token, const char* resources, bool is_visible,
                                            bool logs, bool uses_events, bool may_return_early, const unsigned* intermediates,
                                            size_t intermediate_count, void* environment, Logger logger, void (*on_update)(void)) {
    (void)resources, (void)is_visible, (void)logs, (void)may_return_early;
    (void)intermediates, (void)intermediate_count, (void)on_update;
    return uses_events ? NULL : instantiate(name, token, (void (*)(void))logger, environment);
}

EXPORTED void FMI(FreeInstance)(void* instance) { free(instance); }
EXPORTED int FMI(Reset)(void* instance) { return reset(instance); }

EXPORTED int FMI(EnterInitializationMode)(void* instance, bool has_tolerance, double tolerance, double start, bool has_stop, double stop) {
    (void)has_tolerance, (void)tolerance, (void)has_stop, (void)stop;
    ((Instance*)instance)->state.values[variable_count] = start;
    return status_ok;
}

EXPORTED int FMI(DoStep)(void* instance, double time, double step, bool is_final, bool* has_event, bool* terminates,
                         bool* returns_early, double* reached) {
    (void)is_final;
    *has_event = *terminates = *returns_early = false;
    *reached = ((Instance*)instance)->state.values[variable_count] = time + step;
    return status_ok;
}

EXPORTED int FMI(GetFloat64)(void* instance, const unsigned* references, size_t count, double* values, size_t length) {
    return length == count ? get_values(instance, references, count, values, variable_count + 1) : wrong_length(instance);
}

EXPORTED int FMI(SetFloat64)(void* instance, const unsigned* references, size_t count, const double* values, size_t length) {
    return length == count ? set_values(instance, references, count, values) : wrong_length(instance);
}

EXPORTED int FMI(GetDirectionalDerivative)(void* instance, const unsigned* unknowns, size_t unknown_count, const unsigned* knowns,
                                           size_t known_count, const double* seed, size_t seed_length, double* derivatives, size_t length) {
    if (seed_length != known_count || length != unknown_count) return wrong_length(instance);
    return get_derivatives(instance, unknowns, unknown_count, knowns, known_count, seed, derivatives);
}

EXPORTED int FMI(GetFMUState)(void* instance, void** state) { return get_state(instance, state); }
EXPORTED int FMI(SetFMUState)(void* instance, void* state) { return set_state(instance, state); }
EXPORTED int FMI(FreeFMUState)(void* instance, void** state) { return (void)instance, free_state(state); }

#define NO_TYPE(type) NO_VARIABLES(Get##type) NO_VARIABLES(Set##type)

ACCEPTED(SetDebugLogging)
ACCEPTED(ExitInitializationMode)
ACCEPTED(Terminate)
NO_TYPE(Float32)
NO_TYPE(Int8)
NO_TYPE(UInt8)
NO_TYPE(Int16)
NO_TYPE(UInt16)
NO_TYPE(Int32)
NO_TYPE(UInt32)
NO_TYPE(Int64)
NO_TYPE(UInt64)
NO_TYPE(Boolean)
NO_TYPE(String)
NO_TYPE(Binary)
NO_TYPE(Clock)
REFUSED(EnterEventMode)
REFUSED(GetNumberOfVariableDependencies)
REFUSED(GetVariableDependencies)
REFUSED(SerializedFMUStateSize)
REFUSED(SerializeFMUState)
REFUSED(DeserializeFMUState)
REFUSED(GetAdjointDerivative)
REFUSED(EnterConfigurationMode)
REFUSED(ExitConfigurationMode)
REFUSED(GetIntervalDecimal)
REFUSED(GetIntervalFraction)
REFUSED(GetShiftDecimal)
REFUSED(GetShiftFraction)
REFUSED(SetIntervalDecimal)
REFUSED(SetIntervalFraction)
REFUSED(SetShiftDecimal)
REFUSED(SetShiftFraction)
REFUSED(EvaluateDiscreteStates)
REFUSED(UpdateDiscreteStates)
REFUSED(EnterContinuousTimeMode)
REFUSED(CompletedIntegratorStep)
REFUSED(SetTime)
REFUSED(SetContinuousStates)
REFUSED(GetContinuousStateDerivatives)
REFUSED(GetEventIndicators)
REFUSED(GetContinuousStates)
REFUSED(GetNominalsOfContinuousStates)
REFUSED(GetNumberOfEventIndicators)
REFUSED(GetNumberOfContinuousStates)
REFUSED(EnterStepMode)
REFUSED(GetOutputDerivatives)
REFUSED(ActivateModelPartition)
