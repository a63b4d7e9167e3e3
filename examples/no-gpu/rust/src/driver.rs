//! The driver's functions, loaded as cudarc loads them: from "libcuda.so", each by name, and all at the start.
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

pub type Handle = *mut c_void;
pub type DeviceAddress = u64;

const RTLD_NOW: c_int = 2;

extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Driver {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> c_int,)*
        }

        unsafe fn load() -> Driver {
            let library = dlopen(c"libcuda.so".as_ptr(), RTLD_NOW);
            assert!(!library.is_null(), "libcuda.so does not load");
            Driver {
                $($name: {
                    let address = dlsym(library, concat!(stringify!($name), "\0").as_ptr().cast());
                    assert!(!address.is_null(), concat!("libcuda.so has no ", stringify!($name)));
                    std::mem::transmute(address)
                },)*
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuCtxSetCurrent(Handle);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamSynchronize(Handle);
    cuStreamDestroy_v2(Handle);
    cuMemAlloc_v2(*mut DeviceAddress, usize);
    cuMemFree_v2(DeviceAddress);
    cuMemcpyHtoDAsync_v2(DeviceAddress, *const u8, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut u8, DeviceAddress, usize, Handle);
    cuMemsetD8Async(DeviceAddress, u8, usize, Handle);
}

pub fn driver() -> &'static Driver {
    static DRIVER: OnceLock<Driver> = OnceLock::new();
    DRIVER.get_or_init(|| unsafe { load() })
}
