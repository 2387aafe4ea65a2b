//! From one outline to a whole candidate set: search, align, average, and search again.
//!
//! `search` guesses poses, `admit` aligns and verifies them, and `average` makes the next template.
//! `extend`, `widen` and `from_example` start the same loop from a grown set, a piece and an example.

mod admit;
pub mod align;
mod average;
mod extend;
pub mod from_example;
pub mod habit;
pub mod portrait;
pub mod scan;
pub mod search;
mod sketch;
pub mod widen;

use glam::{Affine2, Vec2};
use objnet_geometry::Polygon;

use crate::candidate::Candidate;
use crate::cut::warp::Warp;
use crate::judge::stencil::Stencil;
use crate::survey::Survey;

/// The least likeness of a copy: half-way from chance to a usual one.
pub const MIN_LIKENESS: f32 = 0.5;
/// The most places that are tried before a proposal is searched for everywhere.
pub const MAX_PLACES: usize = 10;
/// The most searches. They end sooner once one adds under half as many copies as were known.
const MAX_SEARCHES: usize = 3;

/// What a proposer hands over: one object's outline, and places that may hold more.
pub struct Proposal {
    /// In the picture.
    pub outline: Polygon,
    /// The centres of like outlines, its own among them.
    pub places: Vec<Vec2>,
    /// Orders the proposals of one proposer.
    pub promise: f32,
}

impl Candidate {
    /// The proposal's own object, and the copies at its places.
    pub(crate) fn start(proposal: &Proposal, survey: &Survey) -> Option<Self> {
        let ellipse = proposal.outline.ellipse();
        let pose = Affine2::from_angle_translation(ellipse.shape.x_axis.to_angle(), ellipse.centre);
        let frame_from_picture = pose.inverse();
        let outline = proposal.outline.mapped(|corner| frame_from_picture.transform_point2(corner));
        let mut candidate =
            Self::fit(Stencil::new(&outline)?, vec![Warp::affine(pose)], |_| survey).refitted(survey)?;
        let others = proposal.places.iter().copied().filter(|&place| !candidate.copies[0].contains(place));
        let places: Vec<Vec2> = others.take(MAX_PLACES).collect();
        if !places.is_empty() {
            candidate.search(false, Some(&places), survey);
        }
        if candidate.copies.len() > 1 { candidate.refitted(survey) } else { Some(candidate) }
    }

    /// With every other copy that the picture shows.
    pub(crate) fn completed(mut self, mirrored: bool, survey: &Survey) -> Option<Self> {
        let mut doubtful = Vec::new();
        for _ in 0..MAX_SEARCHES {
            let known = self.copies.len();
            doubtful = self.search(mirrored, None, survey);
            let added = self.copies.len() - known;
            if added > 0 {
                self = self.refitted(survey)?;
            }
            if 2 * added < known {
                break;
            }
        }
        self.admit_crowded(doubtful, survey);
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drawn::{RADIUS, circles, discs, places};

    #[test]
    fn one_copy_finds_every_other_to_within_a_pixel() {
        let (centres, picture) = (places(8), discs(&places(8)));
        let survey = Survey::new(&picture);
        let found = circles(&centres[..1], RADIUS, &survey).completed(false, &survey).expect("it has a copy");
        assert_eq!(found.copies.len(), centres.len());
        for centre in centres {
            assert!(found.copies.iter().any(|copy| copy.bounds.centre().distance(centre) < 1.0));
        }
    }
}
