//! Whether a template repeats within itself, as a row, a block or a patch of texture does.
//!
//! Its marks are correlated with themselves at every shift that leaves about half of them in
//! common. A capsule's sides also match when slid, but ever less. Only a period gives a second peak.

use glam::IVec2;

use super::template::Template;

/// The least share of the marks' energy that a shift leaves in common.
const MIN_COMMON: f32 = 0.38;
/// A period's correlation is at least this, and this much over the least on the way to it.
const MIN_PEAK: f32 = 0.77;
const MIN_RISE: f32 = 0.4;
/// An outline closed to this degree is an object's, whatever repeats on it: a brick and its studs.
const OBJECT_CLOSURE: f32 = 0.66;

/// Whether the template is several of something smaller.
pub fn is_periodic(template: &Template) -> bool {
    let stencil = &template.stencil;
    let grid = &template.stencil.grid;
    if template.closure() >= OBJECT_CLOSURE {
        return false;
    }
    let mut is_inner = vec![false; grid.values.len()];
    stencil.inner.iter().for_each(|&node| is_inner[node] = true);
    let energies: Vec<f32> = template.marks.iter().map(|mark| mark.energy()).collect();
    let total: f32 = stencil.inner.iter().map(|&node| energies[node]).sum();
    let correlation = |shift: IVec2| {
        let offset = shift.y as isize * grid.width as isize + shift.x as isize;
        let (mut product, mut ours, mut theirs) = (0.0, 0.0_f32, 0.0);
        for &node in &stencil.inner {
            let other = node.wrapping_add_signed(offset);
            if is_inner.get(other) == Some(&true) {
                product += template.marks[node].dot(template.marks[other]);
                ours += energies[node];
                theirs += energies[other];
            }
        }
        if ours.min(theirs) > MIN_COMMON * total { 2.0 * product / (ours + theirs) } else { 0.0 }
    };
    let is_period = |shift: IVec2| {
        let peak = correlation(shift);
        let on_the_way = [0.25, 0.5, 0.75].map(|part| (shift.as_vec2() * part).round().as_ivec2());
        peak >= MIN_PEAK && on_the_way.into_iter().any(|shorter| correlation(shorter) <= peak - MIN_RISE)
    };
    // Within half the grid, a shift cannot wrap round from one row into the next.
    let reach = IVec2::new(grid.width as i32, grid.height() as i32) / 2 - 2;
    (0..=reach.y).flat_map(|y| (-reach.x..=reach.x).map(move |x| IVec2::new(x, y))).any(is_period)
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;
    use crate::drawn::{RADIUS, circles, discs};
    use crate::survey::Survey;

    #[test]
    fn a_patch_of_a_lattice_is_periodic_and_one_disc_is_not() {
        let lattice: Vec<Vec2> =
            (0..81).map(|k| 16.0 + 36.0 * Vec2::new((k % 9) as f32, (k / 9) as f32)).collect();
        let picture = discs(&lattice);
        let (survey, pair) = (Survey::new(&picture), [lattice[20], lattice[60]]);
        assert!(is_periodic(&circles(&pair, 75.0, &survey).template));
        assert!(!is_periodic(&circles(&pair, RADIUS, &survey).template));
    }
}
