// The part of CUDA's driver interface that the back end uses.
#pragma once

enum CUresult { CUDA_SUCCESS };
using CUdevice = int;
using CUcontext = struct EmulatedGpu*;
