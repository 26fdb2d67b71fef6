#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace iganet {

/// The user's input is at fault. The programs exit with status 2.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The input was sound but the work failed. The programs exit with status 1.
class RunError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Calls `work`, and puts `place` in front of the message of any InputError that it throws.
template <class Work> decltype(auto) at_place(std::string_view place, const Work& work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw InputError(std::string(place) + ": " + error.what());
    }
}

} // namespace iganet
