//! Cutting a row of touching copies into its periods.
//!
//! One shift matches such a row to itself, so the cluster's head overlaps its tail. The object is
//! one period, and only the phase is unknown. Two cues fix it: a row's free ends are seams, and a
//! seam is a long straight edge.

use glam::{Mat2, Vec2};
use objnet_geometry::{Bounds, quantile, share};
use objnet_growth::Match;
use objnet_imaging::Pyramid;
use rayon::prelude::*;

use super::link::{Link, STRAYS, Seam};
use super::rails::colour_steps;
use crate::Context;
use crate::cut::periodicity::MIN_SINE;

/// A row's head is at least this many shifts long.
const MIN_TIGHTNESS: f32 = 1.08;
/// A row explains a link if it spans this share of both ends, with this share of the evidence a match.
const MIN_EXPLAINED: f32 = 0.85;
const MIN_DENSITY: f32 = 0.7;
/// And if whole steps make up the link's shift to within this share, which allows for perspective.
const STEP_TOLERANCE: f32 = 0.08;
/// The angles, in radians, by which a seam may lean from square to the row.
const LEANS: [f32; 9] = [0.0, -0.05, 0.05, -0.11, 0.11, -0.2, 0.2, -0.32, 0.32];
/// Places along a seam at which its edge is measured.
const PROBES: usize = 20;
/// Phases tried in one period.
const PHASES: usize = 48;
/// The most periods over which edges are averaged.
const MAX_PERIODS_PROBED: usize = 3;
/// The colour step, in levels, at which an edge counts half: length matters more than contrast.
const HALF_EDGE: f32 = 25.0;
/// The cost, in whole edges, of matches that run a whole period past a free end's seam.
const OVERRUN_COST: f32 = 3.0;
/// The cost of matches that stop a whole period short of it; less, as rims match poorly.
const SHORTFALL_COST: f32 = 1.2;
/// An end within this many radii of the frame was cut by it, and says nothing of the phase.
const FRAME_REACH: f32 = 2.0;
/// Perspective shrinks a period to no less than this share of the first, so that the seams always advance.
const MIN_PERIOD_SHARE: f32 = 0.25;

/// The links that no shorter shift explains. A row also matches itself two periods on, and a sheet
/// along its diagonals, but those links only join groups of what the shortest ones join singly.
pub fn essential(links: Vec<Link>) -> Vec<Link> {
    let rows = links.par_iter().filter(|link| is_row(link));
    let mut rows: Vec<(Vec2, &Link)> = rows.filter_map(|link| Some((link.shift?, link))).collect();
    rows.sort_by(|a, b| a.0.length().total_cmp(&b.0.length()));
    let kept: Vec<bool> = links
        .par_iter()
        .map(|link| !link.shift.is_some_and(|shift| is_multiple(link, shift, &rows)))
        .collect();
    links.into_iter().zip(kept).filter_map(|(link, is_kept)| is_kept.then_some(link)).collect()
}

/// Whether the link is a shift by less than its own length.
fn is_row(link: &Link) -> bool {
    link.tightness().is_some_and(|tightness| tightness >= MIN_TIGHTNESS)
}

/// Whether `shift` is a whole number of steps of shorter `rows` on which `link` lies.
fn is_multiple(link: &Link, shift: Vec2, rows: &[(Vec2, &Link)]) -> bool {
    let density = |link: &Link| link.evidence / link.matches.len() as f32;
    let explains = |(step, row): &&(Vec2, &Link)| {
        let is_on_row = |point| row.ends.iter().any(|end| end.spans(point));
        step.length() < shift.length() * (1.0 - STEP_TOLERANCE)
            && row.pictures == link.pictures
            && density(row) >= MIN_DENSITY * density(link)
            && link.ends.iter().all(|end| share(end.probes(), is_on_row) >= MIN_EXPLAINED)
    };
    let mut steps = rows.iter().filter(explains).map(|row| row.0);
    let Some(first) = steps.next() else { return false };
    let second = steps.find(|step| step.normalize().perp_dot(first.normalize()).abs() > MIN_SINE);
    let basis = Mat2::from_cols(first, second.unwrap_or(first.perp()));
    let counts = (basis.inverse() * shift).round() * Vec2::new(1.0, f32::from(second.is_some()));
    (basis * counts).distance(shift) <= STEP_TOLERANCE * shift.length()
}

/// The links between successive periods, or the link itself if it is no row.
pub fn cut(link: Link, context: Context) -> Vec<Link> {
    let Some(step) = link.shift else { return vec![link] };
    if !is_row(&link) {
        return vec![link];
    }
    let picture = context.pictures[link.pictures[0]];
    let rows = LEANS
        .iter()
        .filter_map(|&lean| Row::measure(&link, Vec2::from_angle(lean).rotate(step.normalize()), picture));
    let scored = rows.map(|row| {
        let (first, score) = row.best_phase(picture);
        (score, first, row)
    });
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    let Some((_, first, row)) = best else { return vec![link] };
    let seams: Vec<f32> = row.seams(first).collect();
    let mut periods = vec![Vec::new(); seams.len() + 1];
    for member in &link.matches {
        periods[seams.partition_point(|&seam| seam <= row.along.dot(member.head()))].push(*member);
    }
    let period = |(pair, matches): (&[f32], Vec<Match>)| {
        let sides =
            [Seam { outward: -row.along, offset: -pair[0] }, Seam { outward: row.along, offset: pair[1] }];
        Link::new(link.pictures, matches, [&sides[..], &link.seams].concat())
    };
    seams.windows(2).zip(periods.into_iter().skip(1)).filter_map(period).collect()
}

/// A row, measured along the normal of its seams.
struct Row {
    along: Vec2,
    /// Where the first head begins and the last tail ends.
    ends: [f32; 2],
    /// Whether each of those is clear of the frame.
    free: [bool; 2],
    /// The first head's and last tail's extents across the row.
    sides: [[f32; 2]; 2],
    /// The period at the row's start.
    period: f32,
    /// The period's growth for each pixel along the row, by perspective.
    growth: f32,
}

impl Row {
    fn measure(link: &Link, along: Vec2, picture: &Pyramid) -> Option<Self> {
        let firm = || link.matches.iter().filter(|member| member.is_firm());
        let start = quantile(firm().map(|member| along.dot(member.head())), STRAYS)?;
        let stop = quantile(firm().map(|member| along.dot(member.tail())), 1.0 - STRAYS)?;
        let moves: Vec<Vec2> =
            firm().map(|m| Vec2::new(along.dot(m.head()) - start, along.dot(m.tail() - m.head()))).collect();
        let (period, growth) = fit_line(&moves);
        let radius = link.ends[0].radius;
        let last_period = period + growth * (stop - start);
        let first: Vec<Vec2> =
            firm().map(Match::head).filter(|&head| along.dot(head) < start + period).collect();
        let last: Vec<Vec2> =
            firm().map(Match::tail).filter(|&tail| along.dot(tail) > stop - last_period).collect();
        let side = |points: &[Vec2]| {
            let across = || points.iter().map(|&point| along.perp_dot(point));
            Some([quantile(across(), STRAYS)?, quantile(across(), 1.0 - STRAYS)?])
        };
        let sides = [side(&first)?, side(&last)?];
        let ends = [start - 0.5 * radius, stop + 0.5 * radius];
        let clear: Bounds = picture.bounds().padded(-FRAME_REACH * radius);
        let free = [0, 1]
            .map(|k| clear.contains(along.rotate(Vec2::new(ends[k], sides[k][0].midpoint(sides[k][1])))));
        (period.min(last_period) >= radius).then_some(Self { along, ends, free, sides, period, growth })
    }

    fn period_at(&self, place: f32) -> f32 {
        (self.period + self.growth * (place - self.ends[0])).max(MIN_PERIOD_SHARE * self.period)
    }

    /// The seams from `first`, before the row, to the first one past it.
    fn seams(&self, first: f32) -> impl Iterator<Item = f32> {
        std::iter::successors(Some(first), |&seam| (seam < self.ends[1]).then(|| seam + self.period_at(seam)))
    }

    /// The best place for the first seam, and its score.
    fn best_phase(&self, picture: &Pyramid) -> (f32, f32) {
        let firsts = (0..PHASES).map(|phase| self.ends[0] - self.period * phase as f32 / PHASES as f32);
        let scored = firsts.map(|first| (first, self.edge(first, picture) - self.misfit(first)));
        scored.fold((self.ends[0], f32::MIN), |best, next| if next.1 > best.1 { next } else { best })
    }

    /// The cost of the free ends not falling on seams.
    fn misfit(&self, first: f32) -> f32 {
        let last = self.seams(first).last().unwrap_or(first);
        let short =
            [(self.ends[0] - first) / self.period, (last - self.ends[1]) / self.period_at(self.ends[1])];
        let cost = |short: f32| (SHORTFALL_COST * short).min(OVERRUN_COST * (1.0 - short).max(0.0));
        (0..2).filter(|&k| self.free[k]).map(|k| cost(short[k])).sum()
    }

    /// How much of the inner seams' length is an edge, from 0 to 1.
    fn edge(&self, first: f32, picture: &Pyramid) -> f32 {
        let reach = (self.period / PHASES as f32).max(1.5);
        let plane = picture.level(reach);
        let inner =
            self.seams(first).skip(1).take_while(|&seam| seam < self.ends[1]).take(MAX_PERIODS_PROBED);
        let probes = inner.flat_map(|seam| (0..PROBES).map(move |probe| self.on_seam(seam, probe)));
        let (total, count) = probes.fold((0.0, 0_u32), |(total, count), point| {
            let steps = colour_steps(plane, point, self.along, reach);
            let contrast = (steps.x - steps.y).max(0.0);
            (total + contrast / (contrast + HALF_EDGE), count + 1)
        });
        total / count.max(1) as f32
    }

    fn on_seam(&self, seam: f32, probe: usize) -> Vec2 {
        let progress = (seam - self.ends[0]) / (self.ends[1] - self.ends[0]);
        let [low, high] = [0, 1].map(|k| self.sides[0][k] + progress * (self.sides[1][k] - self.sides[0][k]));
        self.along.rotate(Vec2::new(seam, low + (high - low) * (probe as f32 + 0.5) / PROBES as f32))
    }
}

/// The least-squares intercept and slope of y on x.
fn fit_line(points: &[Vec2]) -> (f32, f32) {
    let mean = points.iter().sum::<Vec2>() / points.len() as f32;
    let moments: Vec2 = points.iter().map(|&point| (point - mean) * (point.x - mean.x)).sum();
    let slope = moments.y / moments.x.max(1.0);
    (mean.y - slope * mean.x, slope)
}
