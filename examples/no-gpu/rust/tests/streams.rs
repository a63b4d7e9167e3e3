use uploader::{Error, Stream, OUT_OF_MEMORY};

#[test]
fn bytes_come_back() -> Result<(), Error> {
    let stream = Stream::new()?;
    let buffer = stream.allocate(4)?;
    stream.upload(&buffer, &[1, 2, 3, 4])?;
    assert_eq!(stream.download(&buffer)?, [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn too_much_is_refused() -> Result<(), Error> {
    assert_eq!(Stream::new()?.allocate(1 << 40).err(), Some(OUT_OF_MEMORY));
    Ok(())
}

#[test]
fn a_second_stream_reads_after_a_wait() -> Result<(), Error> {
    let (writer, reader) = (Stream::new()?, Stream::new()?);
    let buffer = writer.allocate(4)?;
    writer.fill(&buffer, 7)?;
    writer.wait()?;
    assert_eq!(reader.download(&buffer)?, [7; 4]);
    Ok(())
}

/// On a GPU this passes nearly always. `cargo test -- --ignored` runs it, and memtwin finds the race every time.
#[test]
#[ignore = "it has a race"]
fn a_second_stream_reads_with_no_wait() -> Result<(), Error> {
    let (writer, reader) = (Stream::new()?, Stream::new()?);
    let buffer = writer.allocate(4)?;
    writer.fill(&buffer, 7)?;
    assert_eq!(reader.download(&buffer)?, [7; 4]);
    Ok(())
}
