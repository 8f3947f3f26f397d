// The calls that the stand-ins export, as CALL(ours, exported, result, parameters).
// A test holds each signature against the makers' headers.

#ifdef STANDIN_HIP
#define TWIN(ours, cuda, hip, parameters) CALL(ours, hip, int, parameters)
CALL(errorName, hipGetErrorName, const char *, (int status))
CALL(errorText, hipGetErrorString, const char *, (int status))
CALL(deviceProperties, hipGetDeviceProperties, int, (void *properties, int card))
CALL(setDevice, hipSetDevice, int, (int card))
#else
#define TWIN(ours, cuda, hip, parameters) CALL(ours, cuda, int, parameters)
CALL(errorName, cuGetErrorName, int, (int status, const char **name))
CALL(errorText, cuGetErrorString, int, (int status, const char **text))
CALL(deviceAttribute, cuDeviceGetAttribute, int, (int *value, int attribute, int card))
CALL(contextRetain, cuDevicePrimaryCtxRetain, int, (void **context, int card))
CALL(contextRelease, cuDevicePrimaryCtxRelease_v2, int, (int card))
CALL(contextCreate, cuCtxCreate_v2, int, (void **context, unsigned flags, int card))
CALL(contextDestroy, cuCtxDestroy_v2, int, (void *context))
CALL(setContext, cuCtxSetCurrent, int, (void *context))
CALL(pin, cuMemHostRegister_v2, int, (void *address, size_t bytes, unsigned flags))
CALL(unpin, cuMemHostUnregister, int, (void *address))
#endif

TWIN(version, cuDriverGetVersion, hipRuntimeGetVersion, (int *version))
TWIN(init, cuInit, hipInit, (unsigned flags))
TWIN(deviceCount, cuDeviceGetCount, hipGetDeviceCount, (int *count))
TWIN(deviceGet, cuDeviceGet, hipDeviceGet, (int *card, int index))
TWIN(deviceName, cuDeviceGetName, hipDeviceGetName, (char *name, int room, int card))
TWIN(deviceMemory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *bytes, int card))
TWIN(memoryInfo, cuMemGetInfo_v2, hipMemGetInfo, (size_t *free, size_t *total))
TWIN(alloc, cuMemAlloc_v2, hipMalloc, (void **address, size_t bytes))
TWIN(dealloc, cuMemFree_v2, hipFree, (void *address))
TWIN(allocPinned, cuMemHostAlloc, hipHostMalloc, (void **address, size_t bytes, unsigned flags))
TWIN(deallocPinned, cuMemFreeHost, hipHostFree, (void *address))
TWIN(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, (void *to, void *from, size_t bytes, void *stream))
TWIN(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (void *to, void *from, size_t bytes, void *stream))
TWIN(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, (void *to, void *from, size_t bytes, void *stream))
TWIN(set, cuMemsetD8Async, hipMemsetD8Async, (void *to, unsigned char value, size_t bytes, void *stream))
TWIN(streamCreate, cuStreamCreate, hipStreamCreateWithFlags, (void **stream, unsigned flags))
TWIN(streamDestroy, cuStreamDestroy_v2, hipStreamDestroy, (void *stream))
TWIN(streamWait, cuStreamWaitEvent, hipStreamWaitEvent, (void *stream, void *event, unsigned flags))
TWIN(streamSync, cuStreamSynchronize, hipStreamSynchronize, (void *stream))
TWIN(eventCreate, cuEventCreate, hipEventCreateWithFlags, (void **event, unsigned flags))
TWIN(eventDestroy, cuEventDestroy_v2, hipEventDestroy, (void *event))
TWIN(eventRecord, cuEventRecord, hipEventRecord, (void *event, void *stream))
TWIN(eventSync, cuEventSynchronize, hipEventSynchronize, (void *event))
TWIN(eventElapsed, cuEventElapsedTime, hipEventElapsedTime, (float *milliseconds, void *start, void *end))
TWIN(moduleLoad, cuModuleLoadData, hipModuleLoadData, (void **module, const void *image))
TWIN(moduleUnload, cuModuleUnload, hipModuleUnload, (void *module))
TWIN(moduleKernel, cuModuleGetFunction, hipModuleGetFunction, (void **kernel, void *module, const char *name))
TWIN(launch, cuLaunchKernel, hipModuleLaunchKernel,
     (void *kernel, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned threadsX, unsigned threadsY, unsigned threadsZ,
      unsigned sharedBytes, void *stream, void **parameters, void **options))
#undef TWIN
