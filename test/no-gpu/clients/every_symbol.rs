//! Looks up each name in the variable SYMBOLS, as cudarc looks up all of the driver's when it loads.
use std::ffi::{c_char, c_int, c_void, CString};

extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

#[test]
fn every_symbol_resolves() {
    const RTLD_LAZY: c_int = 1;
    let library = unsafe { dlopen(c"libcuda.so".as_ptr(), RTLD_LAZY) };
    assert!(!library.is_null());
    let is_missing = |name: &&str| unsafe { dlsym(library, CString::new(*name).unwrap().as_ptr()).is_null() };
    let symbols = std::env::var("SYMBOLS").unwrap();
    assert_eq!(symbols.split(' ').filter(is_missing).collect::<Vec<_>>(), [""; 0]);
}
