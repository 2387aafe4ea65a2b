//! Following one level line of a function on the pixel grid.
//!
//! The line runs along the cracks between pixels above the level and pixels below it. Each crack
//! gives one corner, placed between its two pixels by linear interpolation.

use glam::{IVec2, Vec2};

/// The border between two adjacent pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crack {
    /// The pixel above the level.
    pub inside: IVec2,
    /// The unit step to the pixel below it.
    pub outward: IVec2,
}

/// Where a level line crosses a crack.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    /// The crack.
    pub crack: Crack,
    /// The place, in pixels.
    pub point: Vec2,
    /// How far the function falls across the crack.
    pub fall: f32,
}

/// The crossings of the zero line of `height`, from `start` until it closes.
pub fn level_line(start: Crack, height: impl Fn(IVec2) -> f32) -> impl Iterator<Item = Crossing> {
    let mut next = Some((start, height(start.inside), height(start.inside + start.outward)));
    std::iter::from_fn(move || {
        let (crack, above, below) = next?;
        let Crack { inside, outward } = crack;
        let ahead = outward.perp();
        let (front, diagonal) = (height(inside + ahead), height(inside + ahead + outward));
        let following = if front <= 0.0 {
            (Crack { inside, outward: ahead }, above, front)
        } else if diagonal <= 0.0 {
            (Crack { inside: inside + ahead, outward }, front, diagonal)
        } else {
            (Crack { inside: inside + ahead + outward, outward: -ahead }, diagonal, below)
        };
        next = (following.0 != start).then_some(following);
        let fall = above - below;
        Some(Crossing { crack, point: inside.as_vec2() + outward.as_vec2() * (above / fall), fall })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_line_of_a_cone_is_its_circle() {
        let start = Crack { inside: IVec2::new(7, 0), outward: IVec2::X };
        let line: Vec<_> = level_line(start, |pixel| 7.4 - pixel.as_vec2().length()).collect();
        assert_eq!(line.len(), 60);
        assert!(line.iter().all(|crossing| (crossing.point.length() - 7.4).abs() < 0.02));
    }
}
