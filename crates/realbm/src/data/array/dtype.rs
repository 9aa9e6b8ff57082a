//! numpy's types of number.

#[derive(Debug, Clone, Copy)]
pub struct Dtype {
    /// numpy's letter: `f`, `i`, `u` or `b`.
    pub family: char,
    pub size: usize,
    big_endian: bool,
}

impl Dtype {
    pub fn parse(descr: &str) -> Result<Self, String> {
        let mut letters = descr.trim_start_matches(['<', '>', '|', '=']).chars();
        let (family, size) = (letters.next().unwrap_or('?'), letters.as_str().parse().unwrap_or(0));
        let held = match (family, size) {
            ('f', 2 | 4 | 8 | 16) | ('i' | 'u', 1 | 2 | 4 | 8) | ('b', 1) => {
                return Ok(Self { family, size, big_endian: descr.starts_with('>') });
            }
            ('c', _) => "complex numbers",
            ('U' | 'S', _) => "text",
            ('O', _) => "Python objects",
            ('M' | 'm', _) => "dates or durations",
            _ => "values of an unknown type",
        };
        Err(format!("it holds {held} (dtype {descr:?}), not real numbers"))
    }

    /// Fill `out` with every `stride`-th value of `bytes`.
    pub fn decode(self, bytes: &[u8], stride: usize, out: &mut [f64]) {
        match (self.family, self.size) {
            ('f', 2) => self.each(bytes, stride, out, |raw| from_half(u16::from_le_bytes(raw))),
            ('f', 4) => self.each(bytes, stride, out, |raw| f32::from_le_bytes(raw).into()),
            ('f', 8) => self.each(bytes, stride, out, f64::from_le_bytes),
            ('f', _) => self.each(bytes, stride, out, |raw| from_long_double(u128::from_le_bytes(raw))),
            ('i', 1) => self.each(bytes, stride, out, |raw| i8::from_le_bytes(raw).into()),
            ('i', 2) => self.each(bytes, stride, out, |raw| i16::from_le_bytes(raw).into()),
            ('i', 4) => self.each(bytes, stride, out, |raw| i32::from_le_bytes(raw).into()),
            ('i', _) => self.each(bytes, stride, out, |raw| i64::from_le_bytes(raw) as f64),
            (_, 1) => self.each(bytes, stride, out, |[raw]: [u8; 1]| raw.into()),
            (_, 2) => self.each(bytes, stride, out, |raw| u16::from_le_bytes(raw).into()),
            (_, 4) => self.each(bytes, stride, out, |raw| u32::from_le_bytes(raw).into()),
            _ => self.each(bytes, stride, out, |raw| u64::from_le_bytes(raw) as f64),
        }
    }

    fn each<const N: usize>(
        self,
        bytes: &[u8],
        stride: usize,
        out: &mut [f64],
        from_le: impl Fn([u8; N]) -> f64,
    ) {
        let values = bytes.as_chunks::<N>().0;
        if stride == 1 && !self.big_endian {
            // Apart, because it is the usual case and vectorises.
            out.iter_mut().zip(values).for_each(|(out, &raw)| *out = from_le(raw));
            return;
        }
        for (out, mut raw) in out.iter_mut().zip(values.iter().step_by(stride).copied()) {
            if self.big_endian {
                raw.reverse();
            }
            *out = from_le(raw);
        }
    }
}

fn from_half(bits: u16) -> f64 {
    from_fields(bits >> 15 == 1, i32::from(bits >> 10 & 0x1f), 15, f64::from(bits & 0x3ff) / 1024.0)
}

/// The file does not say which 16-byte float it holds, so this reads the machine's own, as numpy does.
fn from_long_double(bits: u128) -> f64 {
    let (top, fraction) = if cfg!(target_arch = "x86_64") {
        ((bits >> 64) as u16, (bits as u64) << 1)
    } else {
        ((bits >> 112) as u16, (bits >> 48) as u64)
    };
    from_fields(top >> 15 == 1, i32::from(top & 0x7fff), 16383, fraction as f64 / 2f64.powi(64))
}

fn from_fields(negative: bool, exponent: i32, bias: i32, fraction: f64) -> f64 {
    let size = match exponent {
        0 => libm::ldexp(fraction, 1 - bias),
        _ if exponent <= 2 * bias => libm::ldexp(1.0 + fraction, exponent - bias),
        _ if fraction == 0.0 => f64::INFINITY,
        _ => f64::NAN,
    };
    if negative { -size } else { size }
}
