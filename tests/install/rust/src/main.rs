//! Reads `a[::-2, [5, 0]]` from a 4 x 6 array in 2 x 3 chunks, where `a[i, j] = 10 i + j`.

use zarrplan::{Copier, CopyLayout, Layout, Mode, Plan, Transform};

fn main() -> zarrplan::Result<()> {
    let metadata = r#"{"zarr_format": 2, "shape": [4, 6], "chunks": [2, 3], "order": "C"}"#;
    let layout = Layout::from_json(metadata)?;
    let selection = Transform::from_shape(&[4, 6])?.select_text("::-2, [5, 0]", Mode::NUMPY)?;
    let partition = Plan::new(&selection, layout.grid())?.partition()?;
    let copier = Copier::new(&partition, 1, CopyLayout::default())?;

    let mut result = [0; 4];
    for row in 0..partition.row_count()? {
        let spec = partition.chunk_spec(row)?;
        let first = (20 * spec.chunk()[0] + 3 * spec.chunk()[1]) as u8;
        copier.gather(row, &[0, 1, 2, 10, 11, 12].map(|cell| first + cell), &mut result)?;
    }
    assert_eq!(result, [35, 30, 15, 10]);
    Ok(())
}
