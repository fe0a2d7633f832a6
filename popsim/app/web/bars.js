// A bar for each name, with a dashed mark at its mean. Within a run the axis only grows.
function prepare(still, moving, scene) {
  const { width, height, em, pen } = moving;
  const [left, top, bottom] = [2.9 * em, 0.6 * em, height - 3 * em];
  const slot = (width - left) / scene.names.length;
  const middle = (k) => left + (k + 0.5) * slot;
  const labeled = slot > 2.2 * em;
  let [low, high] = [0, 0];
  if (labeled) scene.names.forEach((name, k) => still.text(name, middle(k), bottom + em, "center", INK, slot - 0.3 * em));

  function draw({ values, means, fresh }) {
    if (fresh) [low, high] = [0, 0];
    low = Math.min(low, ...values);
    high = Math.max(high, ...values);
    const reach = high - low || 1;
    const [from, to] = [low && low - 0.05 * reach, low + 1.05 * reach];
    const y = (value) => bottom - ((bottom - top) * (value - from)) / (to - from);
    moving.clear();
    for (const tick of ticks(from, to, 6)) {
      moving.line([[left, y(tick)], [width, y(tick)]], tick ? GRID : FAINT, 1);
      moving.text(short(tick), left - 0.5 * em, y(tick), "right");
    }
    values.forEach((value, k) => {
      const half = Math.min(0.32 * slot, 2 * em);
      pen.fillStyle = scene.colors[k];
      if (value !== null) pen.fillRect(middle(k) - half, y(0), 2 * half, y(value) - y(0));
      const ends = [-0.5, 0.5].map((side) => [middle(k) + side * slot, y(means[k])]);
      moving.line(ends, INK, 0.085 * em, [0.35 * em, 0.3 * em]);
      if (labeled) moving.text(value === null ? "absent" : short(value), middle(k), bottom + 2.3 * em, "center", FAINT, slot);
    });
  }
  return { draw };
}
