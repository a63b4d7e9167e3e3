//! An adapter for memtwin's line protocol. Copy it, implement `Allocator`, and call `serve` from `main`.
#![allow(dead_code)]

use std::fmt::Display;

pub trait Allocator {
    /// Any of `streams`, `segments`, `align`, `counts`, `record-stream` and `trim`, with spaces between them.
    const SUPPORTS: &'static str = "";

    fn new(capacity: u64, align: u64) -> Self;
    /// An offset, or with `segments` an address. `None` refuses.
    fn allocate(&mut self, request: Request) -> Option<u64>;
    fn free(&mut self, block: u64, request: Request);
    /// The driver may be called from here on.
    fn connect(&mut self) {}
    fn record_stream(&mut self, _block: u64, _stream: u64) {}
    fn retain(&mut self, _block: u64) {}
    fn trim(&mut self) {}
}

#[derive(Clone, Copy)]
pub struct Request {
    pub bytes: u64,
    pub stream: u64,
    pub align: u64,
}

/// memtwin's stand-in for CUDA. Streams and events are numbers.
pub mod driver {
    fn call(line: String) -> Option<u64> {
        super::say(line);
        super::hear().expect("memtwin has gone").trim().parse().ok()
    }

    pub fn record(stream: u64) -> u64 {
        call(format!("record {stream}")).unwrap()
    }
    pub fn wait(stream: u64, event: u64) {
        call(format!("wait {stream} {event}"));
    }
    pub fn query(event: u64) -> bool {
        call(format!("query {event}")) == Some(1)
    }
    pub fn sync_event(event: u64) {
        call(format!("sync-event {event}"));
    }
    pub fn sync_stream(stream: u64) {
        call(format!("sync-stream {stream}"));
    }
    pub fn sync_device() {
        call("sync-device".into());
    }
    pub fn allocate_segment(bytes: u64) -> Option<u64> {
        call(format!("alloc-segment {bytes}"))
    }
    pub fn free_segment(address: u64) {
        call(format!("free-segment {address}"));
    }
}

/// Standard output is flushed at the end of each line.
fn say(line: impl Display) {
    println!("{line}");
}

fn hear() -> Option<String> {
    std::io::stdin().lines().next().map(Result::unwrap)
}

/// Answers requests until the input ends.
pub fn serve<A: Allocator>() {
    let mut heap: Option<(A, u64)> = None;
    while let Some(line) = hear() {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap_or_default();
        let numbers: Vec<u64> = words.map(|word| word.parse().unwrap()).collect();
        if name == "init" {
            heap = Some((A::new(numbers[0], numbers[1]), numbers[1]));
            say(format!("ok {}", A::SUPPORTS));
            continue;
        }
        let (allocator, align) = heap.as_mut().expect("init comes first");
        let request = |numbers: &[u64]| match *numbers {
            [bytes, stream, align] => Request { bytes, stream, align },
            _ => Request {
                bytes: numbers[0],
                stream: 0,
                align: *align,
            },
        };
        match name {
            "alloc" => {
                say(allocator
                    .allocate(request(&numbers))
                    .map_or("null".into(), |block| block.to_string()));
                continue;
            }
            "free" => allocator.free(numbers[0], request(&numbers[1..])),
            "connect" => allocator.connect(),
            "record-stream" => allocator.record_stream(numbers[0], numbers[1]),
            "retain" => allocator.retain(numbers[0]),
            "trim" => allocator.trim(),
            _ => panic!("unknown request: {line}"),
        }
        say("ok");
    }
}
