// An attribute's distribution over time, from evenly spaced quantiles of each record.
const BINS = 60;

function prepare(still, moving, scene) {
  const { width, em, pen } = moving;
  const { x, left, right, top, bottom, axes, grown } = timeAxis(still, scene);
  const sheet = document.createElement("canvas");
  let y;

  function draw(frame) {
    const [times, values] = [frame.times, frame.values].map(floats);
    const range = grown(values);
    if (range) y = axes(...range);
    const counts = new Uint16Array(times.length * BINS);
    values.forEach((value, k) => {
      if (Number.isNaN(value)) return; // nobody was alive
      const bin = Math.min(Math.floor((BINS * (y(value) - top)) / (bottom - top)), BINS - 1);
      counts[bin * times.length + Math.floor(k / scene.quantiles)]++;
    });
    const image = new ImageData(times.length, BINS);
    const pixels = new Uint32Array(image.data.buffer);
    counts.forEach((count, k) => (pixels[k] = 0x8a4a00 | (Math.min(400 * Math.sqrt(count / scene.quantiles), 255) << 24)));
    Object.assign(sheet, { width: times.length, height: BINS }).getContext("2d").putImageData(image, 0, 0);
    moving.clear();
    pen.imageSmoothingEnabled = false;
    pen.drawImage(sheet, left, top, Math.max(x(times.at(-1)) - left, 0.3 * em), bottom - top);
    for (const [level, kind] of scene.levels) {
      moving.line([[left, y(level)], [right, y(level)]], INK, 1, [0.35 * em, 0.3 * em]);
      moving.text(kind, width, y(level) + (y(level) < top + 1.5 * em ? 0.7 : -0.7) * em, "right", INK);
    }
  }
  return { draw };
}
