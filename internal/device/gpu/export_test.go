package gpu

import (
	"time"

	"jobrunner/internal/device"
)

// AgeAnchor makes it seem that the card's clock has lost this much against the host's since it was last read.
func AgeAnchor(d device.Device, by time.Duration) {
	k := &d.(*card).clock
	k.anchoredAt = k.anchoredAt.Add(-by)
}

// Constant is a value, and its name in each library that has it.
type Constant struct {
	Value     int64
	CUDA, HIP string
}

var Constants = []Constant{
	{pinnedPortable, "CU_MEMHOSTREGISTER_PORTABLE", "hipHostRegisterPortable"},
	{pinnedPortable, "CU_MEMHOSTALLOC_PORTABLE", "hipHostMallocPortable"},
	{streamNonBlocking, "CU_STREAM_NON_BLOCKING", "hipStreamNonBlocking"},
	{eventTimed, "CU_EVENT_DEFAULT", "hipEventDefault"},
	{eventBlocking, "CU_EVENT_BLOCKING_SYNC", "hipEventBlockingSync"},
	{eventUntimed, "CU_EVENT_DISABLE_TIMING", "hipEventDisableTiming"},
	{launchBuffer, "CU_LAUNCH_PARAM_BUFFER_POINTER", "HIP_LAUNCH_PARAM_BUFFER_POINTER"},
	{launchBufferSize, "CU_LAUNCH_PARAM_BUFFER_SIZE", "HIP_LAUNCH_PARAM_BUFFER_SIZE"},
	{statusOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY", "hipErrorOutOfMemory"},
	{statusStubLibrary, "CUDA_ERROR_STUB_LIBRARY", ""},
	{statusInsufficientDriver, "", "hipErrorInsufficientDriver"},
	{statusDeviceUnavailable, "CUDA_ERROR_DEVICE_UNAVAILABLE", ""},
	{statusNoDevice, "CUDA_ERROR_NO_DEVICE", "hipErrorNoDevice"},
	{statusInvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "hipErrorInvalidDevice"},
	{statusNoBinary, "CUDA_ERROR_NO_BINARY_FOR_GPU", "hipErrorNoBinaryForGpu"},
	{statusUncorrectableECC, "CUDA_ERROR_ECC_UNCORRECTABLE", "hipErrorECCNotCorrectable"},
	{statusUncorrectableLink, "CUDA_ERROR_NVLINK_UNCORRECTABLE", ""},
	{statusUnsupportedPTX, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", ""},
	{statusNotReady, "CUDA_ERROR_NOT_READY", "hipErrorNotReady"},
	{statusIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS", "hipErrorIllegalAddress"},
	{statusLaunchTimeout, "CUDA_ERROR_LAUNCH_TIMEOUT", "hipErrorLaunchTimeOut"},
	{statusContextDestroyed, "CUDA_ERROR_CONTEXT_IS_DESTROYED", "hipErrorContextIsDestroyed"},
	{statusAssert, "CUDA_ERROR_ASSERT", "hipErrorAssert"},
	{statusStackError, "CUDA_ERROR_HARDWARE_STACK_ERROR", ""},
	{statusIllegalInstruction, "CUDA_ERROR_ILLEGAL_INSTRUCTION", ""},
	{statusMisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS", ""},
	{statusWrongAddressSpace, "CUDA_ERROR_INVALID_ADDRESS_SPACE", ""},
	{statusInvalidPC, "CUDA_ERROR_INVALID_PC", ""},
	{statusLaunchFailed, "CUDA_ERROR_LAUNCH_FAILED", "hipErrorLaunchFailure"},
	{statusDriverMismatch, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", ""},
	{statusUnknown, "CUDA_ERROR_UNKNOWN", "hipErrorUnknown"},
}
