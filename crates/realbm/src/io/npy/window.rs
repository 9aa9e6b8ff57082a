//! Reading a `.npy` file that is too large to map, a few rows at a time.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::data::array::{Form, Storage};

const WINDOW_BYTES: usize = 1 << 18;
/// In Fortran order each column takes a call, and a call that reads this many values costs no more.
const FORTRAN_ROWS: usize = 256;
const FORTRAN_BYTES: usize = 1 << 23;

#[derive(Debug)]
pub struct Unmapped {
    file: File,
    /// Where the values start.
    offset: usize,
    /// Tells its windows from those of other files.
    id: u64,
}

/// Some consecutive rows, laid out as a file of only those rows would be.
#[derive(Default)]
struct Window {
    id: u64,
    rows: Range<usize>,
    bytes: Vec<u8>,
}

thread_local!(static WINDOW: RefCell<Window> = RefCell::default());

impl Storage for Unmapped {
    fn around(&self, form: &Form, row: usize, visit: &mut dyn FnMut(&[u8], Range<usize>)) -> io::Result<()> {
        WINDOW.with_borrow_mut(|window| {
            if window.id != self.id || !window.rows.contains(&row) {
                // The window doubles while rows are read in order, and is one row while they are not.
                let follows = window.id == self.id && row == window.rows.end;
                self.load(form, row, if follows { 2 * window.rows.len() } else { 1 }, window)?;
            }
            visit(&window.bytes, window.rows.clone());
            Ok(())
        })
    }
}

impl Unmapped {
    pub fn new(file: File, offset: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self { file, offset, id: NEXT.fetch_add(1, Ordering::Relaxed) }
    }

    fn load(&self, form: &Form, first: usize, count: usize, window: &mut Window) -> io::Result<()> {
        let (len, size) = (form.shape[0], form.dtype.size);
        let row_bytes = form.shape[1..].iter().product::<usize>() * size;
        let least = if form.fortran_order { FORTRAN_ROWS.min(FORTRAN_BYTES / row_bytes) } else { 1 };
        let count = count.min(WINDOW_BYTES / row_bytes).max(least).clamp(1, len - first);
        window.id = 0;
        window.bytes.resize(count * row_bytes, 0);
        if form.fortran_order {
            for (column, values) in window.bytes.chunks_mut(count * size).enumerate() {
                read_at(&self.file, values, self.offset + (column * len + first) * size)?;
            }
        } else {
            read_at(&self.file, &mut window.bytes, self.offset + first * row_bytes)?;
        }
        (window.id, window.rows) = (self.id, first..first + count);
        Ok(())
    }
}

#[cfg(unix)]
pub fn read_at(file: &File, out: &mut [u8], offset: usize) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset as u64)
}

#[cfg(windows)]
pub fn read_at(file: &File, out: &mut [u8], offset: usize) -> io::Result<()> {
    let read = std::os::windows::fs::FileExt::seek_read(file, out, offset as u64)?;
    if read == out.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
