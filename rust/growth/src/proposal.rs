//! From a guess to a measured match: refinement, and the gate before the energy.
//!
//! The energy alone would admit about a fifth of all unrelated patches, as its reward pays for a
//! large dissimilarity. So a proposal must first correlate, and stay near its prediction.

use glam::{Vec2, Vec3A};
use objnet_geometry::{Region, RegionMatch};
use objnet_imaging::{Damping, Patch, Pyramid, Template, colour_distance, dissimilarity};

/// For a propagated match, whose shape is already close.
const PROPAGATED: Damping = Damping { shift: 0.15, shape: 1.5, steps: 4 };
/// For a seed, whose detector may have missed a strong tilt.
const SEEDED: Damping = Damping { shift: 0.05, shape: 0.08, steps: 8 };
/// The farthest that refinement may move a propagated tail, in radii.
const MAX_SLIP: f32 = 0.35;
/// The most that it may turn or stretch it; see `RegionMatch::twist`.
const MAX_TWIST: f32 = 0.3;
/// The most foreshortening between two copies: a tilt of 75°.
const MAX_ELONGATION: f32 = 4.0;
/// The greatest ratio of sizes between two copies.
const MAX_ZOOM: f32 = 6.0;
/// Within a picture, head and tail centres lie this many radii apart, or it is the identity.
const MIN_SEPARATION: f32 = 2.0;
/// How far inside its picture a region's centre must lie, in radii.
const FRAME_MARGIN: f32 = 0.5;
/// dRGB stops here, so that growth crosses a recoloured area and the whole link can be judged.
const MAX_COLOUR_DISTANCE: f32 = 45.0;
/// The most that the bands' shares may differ between a seed's ends, as a Euclidean distance.
const MAX_SEED_HUE: f32 = 0.1;
/// Levels added to each band before taking its share, so that the dark has no hue.
const DARK_OFFSET: f32 = 30.0;
/// Added to `1 − NCC`: beyond 0.98, a better correlation only shows a cleaner camera.
const NOISE_FLOOR: f32 = 0.02;
/// The least grip of a match that fixes both coordinates; below it lie edges and ramps.
const FIRM_GRIP: f32 = 0.9;

/// A region match with what was measured on it.
#[derive(Clone, Copy, Debug, serde::Deserialize, serde::Serialize)]
pub struct Match {
    /// Where it lies.
    pub regions: RegionMatch,
    /// The paper's `d_p`.
    pub dissimilarity: f32,
    /// The correlation of the lumas.
    pub ncc: f32,
    /// The correlation left when the tail slides; see `Template::slid_ncc`.
    pub slid_ncc: f32,
    /// The paper's `d_g`, as of the last `Cluster::measured`.
    pub deformation: f32,
    /// The standard deviation of the head's luma, in levels.
    pub deviation: f32,
    /// The mean colours of head and tail; grey if either picture is.
    pub colours: [Vec3A; 2],
}

impl Match {
    /// A match of which only the place and `d_p` are known.
    pub fn unmeasured(regions: RegionMatch, dissimilarity: f32) -> Self {
        Self {
            regions,
            dissimilarity,
            ncc: 0.0,
            slid_ncc: 0.0,
            deformation: 0.0,
            deviation: 0.0,
            colours: [Vec3A::ZERO; 2],
        }
    }

    /// Head and tail exchanged.
    pub fn reversed(&self) -> Self {
        Self { regions: self.regions.reversed(), colours: [self.colours[1], self.colours[0]], ..*self }
    }

    /// The head's centre.
    pub fn head(&self) -> Vec2 {
        self.regions.head.centre
    }

    /// The tail's centre.
    pub fn tail(&self) -> Vec2 {
        self.regions.tail.centre
    }

    /// Whether it fixes both coordinates, and cannot have slid along an edge.
    pub fn is_firm(&self) -> bool {
        self.grip() >= FIRM_GRIP
    }

    /// The log of how much worse the tail fits once it slides: 0 on an edge, up to 4 on clean print.
    pub fn grip(&self) -> f32 {
        ((1.0 - self.slid_ncc + NOISE_FLOOR) / (1.0 - self.ncc + NOISE_FLOOR)).ln()
    }
}

/// The pictures in which heads and tails lie; they may be one.
#[derive(Clone, Copy)]
pub struct Views<'a> {
    /// The heads' picture.
    pub head: &'a Pyramid,
    /// The tails' picture.
    pub tail: &'a Pyramid,
}

impl Views<'_> {
    /// Refines a detector's match into an affine one, and returns it with its NCC.
    pub fn settle(&self, seed: RegionMatch) -> Option<(RegionMatch, f32)> {
        self.is_near_in_hue(&seed).then_some(())?;
        let (tail, ncc) = Template::new(self.head, &seed.head)?.align(self.tail, seed.tail, SEEDED)?;
        let settled = RegionMatch { head: seed.head, tail };
        self.is_plausible(&settled).then_some((settled, ncc))
    }

    /// Refines a propagated match and measures it under the cluster's colour `balance`.
    pub fn propose(&self, guess: RegionMatch, min_ncc: f32, balance: Vec3A) -> Option<Match> {
        let template = Template::new(self.head, &guess.head)?;
        let (tail, ncc) = template.align(self.tail, guess.tail, PROPAGATED)?;
        let regions = RegionMatch { head: guess.head, tail };
        let slip = (guess.tail.shape.inverse() * (tail.centre - guess.tail.centre)).length();
        if !(ncc >= min_ncc
            && slip <= MAX_SLIP
            && regions.twist(&guess) <= MAX_TWIST
            && self.is_plausible(&regions))
        {
            return None;
        }
        let (distance, colours) =
            self.compare_colours(template.patch(), &Patch::sample(self.tail, &tail), balance);
        let dissimilarity = dissimilarity(ncc, distance.min(MAX_COLOUR_DISTANCE));
        Some(Match {
            regions,
            dissimilarity,
            ncc,
            slid_ncc: template.slid_ncc(self.tail, &tail),
            deformation: 0.0,
            deviation: template.deviation(),
            colours,
        })
    }

    /// Whether two copies could be related by `regions`; never for NaN.
    pub fn is_plausible(&self, regions: &RegionMatch) -> bool {
        let RegionMatch { head, tail } = *regions;
        let inside = |picture: &Pyramid, region: Region| {
            picture.bounds().padded(-FRAME_MARGIN * region.radius()).contains(region.centre)
                && picture.shows(region.centre)
        };
        let relative = Region { shape: regions.tail_from_head().matrix2, centre: Vec2::ZERO };
        let apart = head.centre.distance(tail.centre) >= MIN_SEPARATION * head.radius().min(tail.radius());
        inside(self.head, head)
            && inside(self.tail, tail)
            && relative.elongation() <= MAX_ELONGATION
            && (1.0 / MAX_ZOOM..=MAX_ZOOM).contains(&relative.radius())
            && (apart || !std::ptr::eq(self.head, self.tail))
    }

    /// One blurred sample of each side: the cheapest test that most false seeds fail.
    fn is_near_in_hue(&self, seed: &RegionMatch) -> bool {
        let hue = |picture: &Pyramid, region: Region| {
            let colour = picture.level(0.5 * region.radius()).colour(region.centre) + DARK_OFFSET;
            colour / colour.element_sum()
        };
        self.head.is_grey()
            || self.tail.is_grey()
            || hue(self.head, seed.head).distance(hue(self.tail, seed.tail)) <= MAX_SEED_HUE
    }

    fn compare_colours(&self, head: &Patch, tail: &Patch, balance: Vec3A) -> (f32, [Vec3A; 2]) {
        let compare =
            |a: &Patch, b: &Patch| (colour_distance(a, b, balance), [a.mean_colour(), b.mean_colour()]);
        if self.head.is_grey() == self.tail.is_grey() {
            compare(head, tail)
        } else {
            compare(&head.to_grey(), &tail.to_grey())
        }
    }
}
