//! A small memory layer over CUDA's driver, with no dependency.
mod driver;

use driver::{driver, DeviceAddress, Handle};
use std::ptr::null_mut;

/// The driver's error code.
#[derive(Debug, PartialEq)]
pub struct Error(pub i32);

pub const OUT_OF_MEMORY: Error = Error(2);
const NON_BLOCKING: u32 = 1;

fn checked(status: i32) -> Result<(), Error> {
    match status {
        0 => Ok(()),
        _ => Err(Error(status)),
    }
}

pub struct Stream(Handle);

pub struct Buffer {
    address: DeviceAddress,
    bytes: usize,
}

impl Stream {
    /// Also makes the first GPU this thread's.
    pub fn new() -> Result<Stream, Error> {
        let (mut context, mut stream) = (null_mut(), null_mut());
        checked(unsafe { (driver().cuInit)(0) })?;
        checked(unsafe { (driver().cuDevicePrimaryCtxRetain)(&mut context, 0) })?;
        checked(unsafe { (driver().cuCtxSetCurrent)(context) })?;
        checked(unsafe { (driver().cuStreamCreate)(&mut stream, NON_BLOCKING) })?;
        Ok(Stream(stream))
    }

    pub fn allocate(&self, bytes: usize) -> Result<Buffer, Error> {
        let mut address = 0;
        checked(unsafe { (driver().cuMemAlloc_v2)(&mut address, bytes) })?;
        Ok(Buffer { address, bytes })
    }

    pub fn fill(&self, buffer: &Buffer, value: u8) -> Result<(), Error> {
        checked(unsafe { (driver().cuMemsetD8Async)(buffer.address, value, buffer.bytes, self.0) })
    }

    pub fn upload(&self, buffer: &Buffer, bytes: &[u8]) -> Result<(), Error> {
        checked(unsafe { (driver().cuMemcpyHtoDAsync_v2)(buffer.address, bytes.as_ptr(), bytes.len(), self.0) })
    }

    pub fn download(&self, buffer: &Buffer) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; buffer.bytes];
        checked(unsafe { (driver().cuMemcpyDtoHAsync_v2)(bytes.as_mut_ptr(), buffer.address, bytes.len(), self.0) })?;
        self.wait()?;
        Ok(bytes)
    }

    pub fn wait(&self) -> Result<(), Error> {
        checked(unsafe { (driver().cuStreamSynchronize)(self.0) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        unsafe { (driver().cuStreamDestroy_v2)(self.0) };
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        unsafe { (driver().cuMemFree_v2)(self.address) };
    }
}
