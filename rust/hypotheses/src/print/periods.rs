//! Cutting a row or a sheet that matches itself into its units.
//!
//! One shift matches every unit to the next, as one link whose ends overlap. That shift and the shortest
//! across it span a cell, and a whole number of cells is centred on what matched.

use glam::{Mat2, Vec2};
use objnet_geometry::{Bounds, median};
use objnet_growth::Match;

use super::link::Link;

/// The links from each unit to the next, in the strongest of the `rows` over each place. Each has the evidence of
/// its whole row, so that it founds a set before a link between runs of units does.
pub fn periods(rows: &mut [Link]) -> Vec<Link> {
    rows.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    let meet = |a: &Link, b: &Link| a.pictures == b.pictures && a.ends[0].overlap(&b.ends[0]) > 0.5;
    let (mut strongest, mut links) = (Vec::<&Link>::new(), Vec::new());
    for row in rows.iter() {
        if !strongest.iter().any(|other| meet(row, other)) {
            strongest.push(row);
            let along = shift(row);
            let shifts = rows.iter().filter(|other| meet(row, other)).map(shift);
            let crossing = shifts.filter(|other| along.normalize().perp_dot(other.normalize()).abs() > 0.5);
            let across = crossing.min_by(|a, b| a.length().total_cmp(&b.length()));
            links.extend(units(
                row,
                along,
                across.unwrap_or(along.perp().normalize() * row.ends[0].bounds().size().length()),
            ));
        }
    }
    links
}

fn shift(row: &Link) -> Vec2 {
    let along = |axis: usize| median(row.matches.iter().map(|member| (member.tail() - member.head())[axis]));
    Vec2::from([0, 1].map(|axis| along(axis).unwrap_or(0.0)))
}

fn units(row: &Link, along: Vec2, across: Vec2) -> Vec<Link> {
    let cells_from_picture = Mat2::from_cols(along, across).inverse();
    let span = Bounds::of(
        row.ends.iter().flat_map(|end| end.hull.corners()).map(|&corner| cells_from_picture * corner),
    );
    let origin = span.centre() - 0.5 * span.size().round().max(Vec2::ONE);
    let cell = |member: &Match| (cells_from_picture * member.head() - origin).floor().as_ivec2();
    let mut matches = row.matches.clone();
    matches.sort_by_key(|member| cell(member).to_array());
    let own =
        matches.chunk_by(|a, b| cell(a) == cell(b)).filter_map(|own| Link::new(row.pictures, own.to_vec()));
    let mut units: Vec<Link> = own.collect();
    units.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    units.into_iter().map(|unit| Link { evidence: row.evidence, is_period: true, ..unit }).collect()
}
