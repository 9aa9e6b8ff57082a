//! Living within `ulimit -v`. Running out of memory, where no check foresaw it, is an error line and no abort.
#![allow(unsafe_code)] // An allocator is the only place where stable Rust lets a program hear of it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::sync::Once;

/// The system's allocator, but for what happens when it fails.
pub struct Explaining;

/// glibc reserves 64 MB of address space for each thread, and a thread that cannot have it pays system calls
/// for every allocation. So under a limit, threads share. Call this before there are any.
pub fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `getrlimit` writes only to `limit`, and `mallopt` takes plain numbers.
    unsafe {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        if libc::getrlimit(libc::RLIMIT_AS, &mut limit) == 0 && limit.rlim_cur != libc::RLIM_INFINITY {
            libc::mallopt(libc::M_ARENA_MAX, 1 + (limit.rlim_cur >> 30).min(64) as i32);
        }
    }
}

fn checked(memory: *mut u8, bytes: usize) -> *mut u8 {
    static LAST_WORDS: Once = Once::new();
    if memory.is_null() {
        // This allocates nothing, and other threads that fail wait here.
        LAST_WORDS.call_once(|| {
            let advice = "use less data, smaller sizes or fewer --threads";
            let _ =
                writeln!(io::stderr(), "error: out of memory, when {bytes} more bytes were needed: {advice}");
            std::process::exit(1);
        });
    }
    memory
}

// SAFETY: every call goes to `System` unchanged, under the caller's own promises.
unsafe impl GlobalAlloc for Explaining {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
