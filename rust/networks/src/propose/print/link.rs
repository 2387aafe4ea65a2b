//! A correspondence between two regions, which should each be one object.

use glam::{FloatExt, Vec2};
use objnet_geometry::{Bounds, Hull, RegionMatch, SpatialGrid, median, quantile};
use objnet_growth::{MAX_SHIFT_TWIST, Match};
use rayon::prelude::*;

use super::footprint::Footprint;
use crate::Context;

/// Fewer matches than this are no link.
const MIN_MATCHES: usize = 4;
/// Pixels across a bucket of the index of ends: a small object.
const BUCKET: f32 = 64.0;
/// The grip that refinement reaches by chance on many unrelated patches.
pub const CHANCE_GRIP: f32 = 1.0;
/// The misfit of a link between flat, evenly lit copies, and of one between two real bottles.
const EXACT_MISFIT: f32 = 0.0015;
const LOOSE_MISFIT: f32 = 0.01;
/// The `d_g` at which a match counts half.
const HALF_DEFORMATION: f32 = 0.1;
/// A strong match has this share of its link's upper-quartile grip: as a rule, and on a loose
/// shift, as between two bottles, whose grip fades toward their sides. It has at most this `d_g`.
const STRONG_GRIP: f32 = 0.5;
const LOOSE_STRONG_GRIP: f32 = 0.35;
const STRONG_DEFORMATION: f32 = 0.25;
/// It also has this many other strong ones within this many radii.
const MIN_COMPANY: usize = 2;
const NEIGHBOURHOOD: f32 = 2.1;
/// The quantile of the matches' grips that stands for a link's better matches.
const GRIP_QUANTILE: f32 = 0.75;
/// Pixels by which a match may lie outside the hull of the strong ones, so that those on it are kept.
const HULL_TOLERANCE: f32 = 0.1;
/// The evidence at which a link's `score` is one half.
const HALF_SCORE_EVIDENCE: f32 = 60.0;
/// The share of matches ignored as strays on each side when measuring a link.
pub const STRAYS: f32 = 0.01;

/// A straight seam between touching copies, seen from one of them.
#[derive(Clone, Copy, Debug)]
pub struct Seam {
    /// The unit normal that points out of the copy.
    pub outward: Vec2,
    /// The seam's distance from the origin along it.
    pub offset: f32,
}

impl Seam {
    /// Pixels by which `point` lies beyond the seam; negative on the copy's side.
    pub fn beyond(&self, point: Vec2) -> f32 {
        self.outward.dot(point) - self.offset
    }
}

/// Matches between two regions.
#[derive(Clone, Debug)]
pub struct Link {
    /// The pictures of the heads and of the tails.
    pub pictures: [usize; 2],
    /// At least four.
    pub matches: Vec<Match>,
    /// What the heads cover, and what the tails do.
    pub ends: [Footprint; 2],
    /// How unlikely the matches are by chance; see `evidence`.
    pub evidence: f32,
    /// Where the head was cut from its neighbours in a row.
    pub seams: Vec<Seam>,
    /// Whether the ends are groups of objects or whole scenes. Such a link founds no set.
    pub composite: bool,
    /// The typical move from head to tail, if the link is a plain shift within a picture.
    pub shift: Option<Vec2>,
}

impl Link {
    /// The link on the core of `matches`; `None` if that is too small.
    pub fn new(pictures: [usize; 2], matches: Vec<Match>, seams: Vec<Seam>) -> Option<Self> {
        let matches = core(matches);
        (matches.len() >= MIN_MATCHES).then(|| Self::whole(pictures, matches, seams))
    }

    /// The link on all of `matches`, which are one or more.
    pub fn whole(pictures: [usize; 2], matches: Vec<Match>, seams: Vec<Seam>) -> Self {
        let heads = Footprint::of(matches.iter().map(|member| member.regions.head));
        let tails = Footprint::of(matches.iter().map(|member| member.regions.tail));
        let shift = if pictures[0] == pictures[1] && is_shift(&matches) { shift(&matches) } else { None };
        let shift = shift.filter(|shift| shift.length() >= heads.radius);
        Self {
            pictures,
            evidence: evidence(&matches),
            matches,
            ends: [heads, tails],
            seams,
            composite: false,
            shift,
        }
    }

    /// The paper's reliability filter, on its area and on the variance of its patches.
    pub fn is_large_and_varied(&self, context: Context) -> bool {
        let area = |end: usize| {
            self.ends[end].area / context.pictures[self.pictures[end]].bounds().size().element_product()
        };
        let variances = self.matches.iter().map(|member| (member.deviation / 255.0).powi(2));
        area(0).min(area(1)) >= context.options.min_area
            && variances.sum::<f32>() >= context.options.min_variance * self.matches.len() as f32
    }

    /// The part of this link whose heads lie within further `seams`.
    pub fn within(&self, mut seams: Vec<Seam>) -> Option<Self> {
        let inside =
            self.matches.iter().filter(|member| seams.iter().all(|seam| seam.beyond(member.head()) < 0.0));
        let matches = inside.copied().collect();
        seams.extend(&self.seams);
        Self::new(self.pictures, matches, seams)
    }

    /// The head's width along the shift, over the shift: about 1 for copies that touch, more for a row.
    pub fn tightness(&self) -> Option<f32> {
        let shift = self.shift?;
        let along = || self.ends[0].points.iter().map(|point| point.dot(shift) / shift.length_squared());
        Some(quantile(along(), 1.0 - STRAYS)? - quantile(along(), STRAYS)?)
    }

    /// Its seams, and where the head's object must end if it is no longer than the shift. Past that,
    /// a neighbour in a row would match as well as the object does.
    pub fn fences(&self) -> Vec<Seam> {
        let fence = |shift: Vec2| {
            let outward = shift.normalize();
            let corners = self.ends[0].hull.corners();
            let along = || corners.iter().map(|&corner| outward.dot(corner));
            let (near, far) = (along().fold(f32::MAX, f32::min), along().fold(f32::MIN, f32::max));
            Seam { outward, offset: far.max(near + shift.length()) }
        };
        self.shift
            .into_iter()
            .flat_map(|shift| [shift, -shift])
            .map(fence)
            .chain(self.seams.iter().copied())
            .collect()
    }

    /// The grip of its better matches.
    pub fn grip(&self) -> f32 {
        quantile(self.matches.iter().map(Match::grip), GRIP_QUANTILE).unwrap_or(0.0)
    }

    /// From 0 for two prints of one picture, to 1 for round, shiny or crumpled things.
    pub fn looseness(&self) -> f32 {
        looseness(&self.matches)
    }

    /// The link made of the matches that pass `test`.
    pub fn filtered(&self, test: impl Fn(&Match) -> bool) -> Option<Self> {
        Self::new(self.pictures, self.matches.iter().copied().filter(test).collect(), self.seams.clone())
    }

    /// Head and tail exchanged. The seams, which belong to the head, are lost.
    pub fn reversed(&self) -> Self {
        let [head, tail] = self.ends.clone();
        let [from, to] = self.pictures;
        let matches = self.matches.iter().map(Match::reversed).collect();
        Self {
            pictures: [to, from],
            matches,
            ends: [tail, head],
            seams: Vec::new(),
            shift: self.shift.map(|shift| -shift),
            ..*self
        }
    }

    /// Whether the head was cut from between two neighbours.
    pub fn is_period(&self) -> bool {
        self.seams.len() >= 2
    }

    /// Whether both ends lie in one picture.
    pub fn is_within_a_picture(&self) -> bool {
        self.pictures[0] == self.pictures[1]
    }
}

/// Whether the matches turn and stretch little.
pub fn is_shift(matches: &[Match]) -> bool {
    let turn = |regions: RegionMatch| regions.twist(&RegionMatch { tail: regions.head, ..regions });
    median(matches.iter().map(|member| turn(member.regions))) <= Some(MAX_SHIFT_TWIST)
}

/// The `1 − NCC` of the better of `matches`.
pub fn misfit(matches: &[Match]) -> f32 {
    quantile(matches.iter().filter(|m| m.is_firm()).map(|m| 1.0 - m.ncc), 0.25).unwrap_or(1.0)
}

fn looseness(matches: &[Match]) -> f32 {
    (misfit(matches).clamp(EXACT_MISFIT, LOOSE_MISFIT) / EXACT_MISFIT).log(LOOSE_MISFIT / EXACT_MISFIT)
}

fn shift(matches: &[Match]) -> Option<Vec2> {
    let along = |axis: usize| median(matches.iter().map(|member| (member.tail() - member.head())[axis]));
    Some(Vec2::new(along(0)?, along(1)?))
}

/// A log likelihood ratio against chance, up to a factor.
pub fn evidence(matches: &[Match]) -> f32 {
    matches.iter().map(weight).sum()
}

/// A match's evidence: how much better it fits than the same texture slid aside, beyond what
/// refinement gains by chance, and only as far as its neighbours agree with it.
pub fn weight(member: &Match) -> f32 {
    (member.grip() - CHANCE_GRIP).max(0.0) / (1.0 + (member.deformation / HALF_DEFORMATION).powi(4))
}

/// The matches inside the hull of the strong ones. Growth always leaks a little past an object,
/// along edges and by chance, but what it finds there is weaker, and scattered.
fn core(mut matches: Vec<Match>) -> Vec<Match> {
    let grips = matches.iter().filter(|member| member.is_firm()).map(Match::grip);
    let usual = quantile(grips, GRIP_QUANTILE).unwrap_or(0.0);
    let lenience = if is_shift(&matches) { looseness(&matches) } else { 0.0 };
    let least = usual * STRONG_GRIP.lerp(LOOSE_STRONG_GRIP, lenience);
    let is_strong = |m: &&Match| m.is_firm() && m.grip() >= least && m.deformation <= STRONG_DEFORMATION;
    let strong: Vec<&Match> = matches.iter().filter(is_strong).collect();
    let reach = NEIGHBOURHOOD * strong.first().map_or(1.0, |member| member.regions.head.radius());
    let mut index = SpatialGrid::new(2.0 * reach);
    for (number, member) in strong.iter().enumerate() {
        index.insert(Bounds::around(member.head(), reach), number);
    }
    let has_company = |head: &Vec2| {
        index
            .at(*head)
            .iter()
            .filter(|&&other| strong[other].head().distance(*head) <= reach)
            .nth(MIN_COMPANY)
            .is_some()
    };
    let hull = Hull::of(strong.iter().map(|member| member.head()).filter(has_company));
    matches.retain(|member| hull.depth(member.head()) > -HULL_TOLERANCE);
    matches
}

/// A link's number, and 0 for its head or 1 for its tail.
pub type End = (usize, usize);

/// The ends of links, by picture and place.
pub struct EndIndex(Vec<SpatialGrid<End>>);

impl EndIndex {
    /// Indexes both ends of each link.
    pub fn new(links: &[Link], pictures: usize) -> Self {
        let mut index = Self(vec![SpatialGrid::new(BUCKET); pictures]);
        links.iter().enumerate().for_each(|(number, link)| index.insert(number, link));
        index
    }

    /// Adds both ends of the link numbered `number`.
    pub fn insert(&mut self, number: usize, link: &Link) {
        for end in 0..2 {
            self.0[link.pictures[end]].insert(link.ends[end].bounds(), (number, end));
        }
    }

    /// Every two ends of different links that may meet; the lower link first.
    pub fn meetings<'a>(&'a self, links: &'a [Link]) -> impl ParallelIterator<Item = [End; 2]> + 'a {
        (0..2 * links.len()).into_par_iter().flat_map_iter(move |k| {
            let number = k / 2;
            let end = k % 2;
            let near = self.near(links[number].pictures[end], links[number].ends[end].bounds());
            near.into_iter().filter(move |other| other.0 > number).map(move |other| [(number, end), other])
        })
    }

    /// The ends that may meet `bounds`, in order.
    pub fn near(&self, picture: usize, bounds: Bounds) -> Vec<End> {
        self.0[picture].near(bounds)
    }
}

/// From 0 to 1, rising with a link's evidence.
pub fn score(evidence: f32) -> f32 {
    evidence / (evidence + HALF_SCORE_EVIDENCE)
}
