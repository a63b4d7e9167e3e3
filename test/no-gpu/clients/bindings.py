"""Uses NVIDIA's cuda-bindings through its driver API. With the argument "fixed", it has no race."""

import ctypes
import sys
from typing import Any

from cuda.bindings import driver

BYTES = 4096
PTX = b""".version 8.0
.target sm_75
.address_size 64
.visible .entry clear(.param .u64 target) {
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [target];
  cvta.to.global.u64 %rd2, %rd1;
  st.global.u32 [%rd2], 0;
  ret;
}\0"""


def checked(result: tuple[Any, ...]) -> Any:
    status, *values = result
    assert status == driver.CUresult.CUDA_SUCCESS, status
    return values[0] if values else None


checked(driver.cuInit(0))
device = checked(driver.cuDeviceGet(0))
checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(device))))
buffer = checked(driver.cuMemAlloc(BYTES))

sent, received = bytes(range(256)) * (BYTES // 256), bytearray(BYTES)
checked(driver.cuMemcpyHtoD(buffer, sent, BYTES))
checked(driver.cuMemcpyDtoH(received, buffer, BYTES))
print("same bytes:", received == sent)
print(driver.cuMemAlloc(1 << 40)[0].name)

clear = checked(driver.cuModuleGetFunction(checked(driver.cuModuleLoadData(PTX)), b"clear"))
first, second = (checked(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)) for _ in range(2))
checked(driver.cuCtxSynchronize())
arguments = ((int(buffer),), (ctypes.c_void_p,))
checked(driver.cuLaunchKernel(clear, 1, 1, 1, 1, 1, 1, 0, first, arguments, 0))  # here
if "fixed" in sys.argv:
    checked(driver.cuStreamSynchronize(first))
checked(driver.cuMemsetD8Async(buffer, 1, BYTES, second))  # here
checked(driver.cuCtxSynchronize())
checked(driver.cuMemFree(buffer))
