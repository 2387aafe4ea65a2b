//! A template from the copies so far, and every copy measured against it.

use objnet_geometry::Polygon;
use rayon::prelude::*;

use super::MIN_LIKENESS;
use super::habit::Habit;
use crate::candidate::{Candidate, Copy};
use crate::cut::warp::Warp;
use crate::judge::look::Look;
use crate::judge::stencil::{RIM_POINTS, Stencil};
use crate::judge::template::Template;
use crate::survey::Survey;

/// The most copies that a template is the mean of.
const VOTERS: usize = 16;

impl Candidate {
    /// The template of the first copies, and every copy measured against it.
    pub(crate) fn fit<'a>(
        stencil: Stencil,
        warps: Vec<Warp>,
        survey_of: impl Fn(usize) -> &'a Survey<'a> + Sync,
    ) -> Self {
        let look = |stencil: &Stencil, k: usize| Look::new(stencil, &warps[k], survey_of(k));
        let looks: Vec<Look> = (0..VOTERS.min(warps.len())).map(|k| look(&stencil, k)).collect();
        let (template, mut measured) = Template::new(stencil, &looks);
        measured.par_extend(
            (looks.len()..warps.len()).into_par_iter().map(|k| template.measure(&look(&template.stencil, k))),
        );
        let copies = warps.into_iter().zip(measured);
        let copies = copies
            .map(|(warp, (fit, rim))| Copy::new(&template, warp, &template.stencil.moved(&rim.offsets), fit));
        Self { copies: copies.collect(), template, grown: None, modelled: None }
    }

    /// With the outline moved to where the copies' edges lie, and without those that no longer fit.
    pub(crate) fn refitted(mut self, survey: &Survey) -> Option<Self> {
        self.copies.sort_by(|a, b| (b.likeness * b.fit.shown).total_cmp(&(a.likeness * a.fit.shown)));
        // Voters are spread over the better two thirds, so that the template is not of one corner's light.
        let stride = (self.copies.len() * 2 / 3 / VOTERS).max(1);
        (0..VOTERS.min(self.copies.len())).for_each(|k| self.copies.swap(k, k * stride));
        let stencil = &self.template.stencil;
        let in_frame = |copy: &Copy| copy.outline.mapped(|corner| copy.warp.frame_from_picture(corner));
        let outlines: Vec<Polygon> = self.copies.iter().take(VOTERS).map(in_frame).collect();
        let offsets: [f32; RIM_POINTS] = std::array::from_fn(|k| {
            let offset = |outline: &Polygon| {
                (outline.corners()[k] - stencil.outline.corners()[k]).dot(stencil.normals[k])
            };
            outlines.iter().map(offset).sum::<f32>() / outlines.len() as f32 / stencil.grid.step
        });
        let stencil = Stencil::new(&stencil.moved(&offsets))?;
        let mut refitted =
            Self::fit(stencil, self.copies.into_iter().map(|copy| copy.warp).collect(), |_| survey);
        if refitted.copies.len() > 2 {
            let habit = Habit::of(&refitted);
            refitted.copies.retain(|copy| copy.likeness - habit.cost(copy) >= MIN_LIKENESS);
        }
        (!refitted.copies.is_empty()).then_some(refitted)
    }
}
