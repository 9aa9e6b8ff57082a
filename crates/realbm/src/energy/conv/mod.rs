//! The convolutional ssRBM: equations 20.50 to 20.53 with each `w` and `Φ` a small kernel that is applied at every
//! position, one spike and slab per position, and β and c one number per channel:
//!
//! ```text
//! E = Σ_pixels (½ β z² − c z) + Σ_positions Σ_i [h (½ zᵀΦ_i z − s w_iᵀz − b_i) + ½ α_i (s² − 2 μ_i s h + μ_i² h)]
//! ```

pub mod definition;
pub mod geometry;
pub mod network;
pub mod stamps;
mod validity;
