// All that a kernel may use. One source builds with nvcc, with clang or hiprtc for AMD, and with g++ for the emulator.
// Everywhere, contraction is off, division and square root round as IEEE 754 says, and denormals are kept.
//
//   KERNEL(name, Args, maxThreads) { ... }  a kernel whose one parameter, a, is a struct of 8-byte fields
//   CROWDED_KERNEL(name, Args, maxThreads, blocks)  the same, kept to the registers that let so many blocks run side by side
//   DEVICE                                  an inline function, template or method
//   SHARED(type, name, count);              an array shared by the block, 16-byte aligned and not cleared
//   UNROLL NO_UNROLL                        unroll the loop that follows, or keep it as it is
//   WAVE                                    lanes in a wave: 32 or 64
//
//   threadIndex() blockX() blockY() gridX()
//   syncBlock() syncWave()                  barriers that order memory; every thread, or every lane, must arrive
//   shuffle(v, lane) shuffleXor(v, mask)    another lane's v; the whole wave takes part, and memory is not ordered
//   ballot(condition)                       a bit for each lane; likewise
//   atomicAdd32 atomicAdd64 atomicMin32 atomicMin64 atomicMax32 atomicMax64 atomicOr32
//                                           unsigned, on global or shared memory; they return the old value
//   atomicAddDouble                         likewise; its rounding depends on the order, so only opt-in modes may use it
//   fused(a, b, c) squareRoot(x) roundDown(x)
//   bitsOf(double) doubleOf(u64) bitsOfFloat(float) floatOf(u32)
//   countBits(v) lowestBit(v)               lowestBit counts from 0, and is -1 for 0
//   permuteBytes(a, b, selector)            byte i is the byte of b:a that nibble i (0 to 7) names
//   funnelRight(lo, hi, shift)              the low word of hi:lo >> shift % 32
//   prefetch(pointer)                       a hint that global memory will soon be read
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;

struct alignas(16) u32x4 {
	u32 x, y, z, w;
};

#if defined(__HIP__)

#if defined(__GFX8__) || defined(__GFX9__)
#define WAVE 64
#else
#define WAVE 32
#endif

#define KERNEL(name, Args, maxThreads) \
	extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, maxThreads))) void name(Args a)
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED(type, name, count) __attribute__((shared, aligned(16))) type name[count]
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("nounroll")

DEVICE int threadIndex() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE int blockX() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE int blockY() { return __builtin_amdgcn_workgroup_id_y(); }
DEVICE int gridX() { return __builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x(); }

DEVICE void syncBlock() {
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
	__builtin_amdgcn_s_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
DEVICE void syncWave() {
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
	__builtin_amdgcn_wave_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
DEVICE u32 shuffle(u32 v, int lane) { return __builtin_amdgcn_ds_bpermute((lane & (WAVE - 1)) * 4, v); }
DEVICE u32 shuffleXor(u32 v, int mask) { return shuffle(v, threadIndex() ^ mask); }
#if WAVE == 64
DEVICE u64 ballot(bool condition) { return __builtin_amdgcn_ballot_w64(condition); }
#else
DEVICE u64 ballot(bool condition) { return __builtin_amdgcn_ballot_w32(condition); }
#endif

#define ATOMIC(name, T, operation) \
	DEVICE T name(T *p, T v) { return __hip_atomic_fetch_##operation(p, v, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
ATOMIC(atomicAdd32, u32, add)
ATOMIC(atomicAdd64, u64, add)
ATOMIC(atomicMin32, u32, min)
ATOMIC(atomicMin64, u64, min)
ATOMIC(atomicMax32, u32, max)
ATOMIC(atomicMax64, u64, max)
ATOMIC(atomicOr32, u32, or)
ATOMIC(atomicAddDouble, double, add)
#undef ATOMIC

DEVICE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
DEVICE double squareRoot(double x) { return __builtin_sqrt(x); }
DEVICE double roundDown(double x) { return __builtin_floor(x); }
DEVICE u64 bitsOf(double x) { return __builtin_bit_cast(u64, x); }
DEVICE double doubleOf(u64 bits) { return __builtin_bit_cast(double, bits); }
DEVICE u32 bitsOfFloat(float x) { return __builtin_bit_cast(u32, x); }
DEVICE float floatOf(u32 bits) { return __builtin_bit_cast(float, bits); }
DEVICE int countBits(u64 v) { return __builtin_popcountll(v); }
DEVICE int lowestBit(u64 v) { return v ? __builtin_ctzll(v) : -1; }
DEVICE u32 funnelRight(u32 lo, u32 hi, u32 shift) { return __builtin_amdgcn_alignbit(hi, lo, shift); }
DEVICE u32 permuteBytes(u32 a, u32 b, u32 selector) {
	// The instruction takes a byte, not a nibble, for each choice.
	u32 spread = (selector & 0x7) | (selector & 0x70) << 4 | (selector & 0x700) << 8 | (selector & 0x7000) << 12;
	return __builtin_amdgcn_perm(b, a, spread);
}

#elif defined(__CUDACC__)

#define WAVE 32

#define KERNEL(name, Args, maxThreads) extern "C" __global__ void __launch_bounds__(maxThreads) name(Args a)
#define CROWDED_KERNEL(name, Args, maxThreads, blocks) extern "C" __global__ void __launch_bounds__(maxThreads, blocks) name(Args a)
#define DEVICE __device__ __forceinline__
#define SHARED(type, name, count) __shared__ __align__(16) type name[count]
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

DEVICE int threadIndex() { return threadIdx.x; }
DEVICE int blockX() { return blockIdx.x; }
DEVICE int blockY() { return blockIdx.y; }
DEVICE int gridX() { return gridDim.x; }

DEVICE void syncBlock() { __syncthreads(); }
DEVICE void syncWave() { __syncwarp(); }
DEVICE u32 shuffle(u32 v, int lane) { return __shfl_sync(~0u, v, lane); }
DEVICE u32 shuffleXor(u32 v, int mask) { return __shfl_xor_sync(~0u, v, mask); }
#define ballot wideBallot // CUDA still declares a 32-bit function of that name
DEVICE u64 ballot(bool condition) { return __ballot_sync(~0u, condition); }

DEVICE u32 atomicAdd32(u32 *p, u32 v) { return atomicAdd(p, v); }
DEVICE u64 atomicAdd64(u64 *p, u64 v) { return atomicAdd(p, v); }
DEVICE u32 atomicMin32(u32 *p, u32 v) { return atomicMin(p, v); }
DEVICE u64 atomicMin64(u64 *p, u64 v) { return atomicMin(p, v); }
DEVICE u32 atomicMax32(u32 *p, u32 v) { return atomicMax(p, v); }
DEVICE u64 atomicMax64(u64 *p, u64 v) { return atomicMax(p, v); }
DEVICE u32 atomicOr32(u32 *p, u32 v) { return atomicOr(p, v); }
DEVICE double atomicAddDouble(double *p, double v) { return atomicAdd(p, v); }

DEVICE double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
DEVICE double squareRoot(double x) { return __dsqrt_rn(x); }
DEVICE double roundDown(double x) { return floor(x); }
DEVICE u64 bitsOf(double x) { return __double_as_longlong(x); }
DEVICE double doubleOf(u64 bits) { return __longlong_as_double(bits); }
DEVICE u32 bitsOfFloat(float x) { return __float_as_uint(x); }
DEVICE float floatOf(u32 bits) { return __uint_as_float(bits); }
DEVICE int countBits(u64 v) { return __popcll(v); }
DEVICE int lowestBit(u64 v) { return __ffsll(v) - 1; }
DEVICE u32 funnelRight(u32 lo, u32 hi, u32 shift) { return __funnelshift_r(lo, hi, shift); }
DEVICE u32 permuteBytes(u32 a, u32 b, u32 selector) { return __byte_perm(a, b, selector); }
DEVICE void prefetch(const void *p) { asm volatile("prefetch.global.L1 [%0];" ::"l"(p)); }

#else

#include <emulator.h>

#endif

#ifndef CROWDED_KERNEL // Only NVIDIA's compiler is given hints.
#define CROWDED_KERNEL(name, Args, maxThreads, blocks) KERNEL(name, Args, maxThreads)
DEVICE void prefetch(const void *) {}
#endif
