// Compiles only if each call in calls.h is passed the same way as the maker's function of that name.
#include <cstddef>
#include <cstdio>
#include <type_traits>

#ifdef STANDIN_HIP
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
static_assert(HIP_VERSION_MAJOR == 5, "later headers hide the layout of hipDeviceProp_t that the plain symbol fills");
#else
#include <cuda.h>
#endif

// We pass handles and device addresses as void *, and enumerations as int.
template <class Ours, class Real> constexpr bool alike() {
	if constexpr (std::is_pointer_v<Ours> && std::is_void_v<std::remove_pointer_t<Ours>>) {
		return std::is_pointer_v<Real> || std::is_same_v<Real, unsigned long long>;
	} else if constexpr (std::is_pointer_v<Ours>) {
		return std::is_pointer_v<Real> && alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Real>>();
	} else {
		return sizeof(Ours) == sizeof(Real) && !std::is_pointer_v<Real> && std::is_floating_point_v<Ours> == std::is_floating_point_v<Real>;
	}
}

template <class Ours, class Real> constexpr bool fits = false;
template <class Result, class... Ours, class RealResult, class... Real>
constexpr bool fits<Result(Ours...), RealResult(Real...)> = alike<Result, RealResult>() && (alike<Ours, Real>() && ...);

// Values are checked at run time, since some are casts to pointers, which static_assert cannot read.
#define EXPECT(value, ...) \
	if ((long long)(__VA_ARGS__) != value) printf("%s is %lld, not %s\n", #__VA_ARGS__, (long long)(__VA_ARGS__), #value);

#define CALL(ours, exported, result, parameters) static_assert(fits<result parameters, decltype(exported)>, #exported);
#include "calls.h"
