// A bar beneath each name, with a dashed mark at its mean. Within a run the axis only grows.
function prepare(still, moving, scene) {
  const { width, height, em, pen } = moving;
  const [left, right, bottom] = [0.9 * em, width - 0.9 * em, height - 1.6 * em];
  const slot = Math.min(bottom / scene.names.length, 4 * em);
  // With many strategies, the names stand on their bars, and with very many they are left out.
  const thick = slot > 2 * em ? slot - 1.6 * em : 0.8 * slot;
  const top = (bottom - slot * scene.names.length) / 2;
  let [low, high] = [0, 0];

  function draw({ values, means, fresh }) {
    if (fresh) [low, high] = [0, 0];
    low = Math.min(low, ...values);
    high = Math.max(high, ...values);
    const reach = high - low || 1;
    const [from, to] = [low && low - 0.05 * reach, low + 1.05 * reach];
    const x = (value) => left + ((right - left) * (value - from)) / (to - from);
    moving.clear();
    for (const tick of ticks(from, to, width / (4 * em))) {
      moving.line([[x(tick), 0], [x(tick), bottom]], tick ? GRID : FAINT + "80", 1);
      moving.text(short(tick), x(tick), bottom + em, "center");
    }
    values.forEach((value, k) => {
      const [above, below] = [top + k * slot, top + (k + 1) * slot - 0.1 * slot];
      pen.fillStyle = scene.colors[k];
      if (value !== null) pen.fillRect(x(0), below - thick, x(value) - x(0), thick);
      if (means[k] !== null) moving.line([[x(means[k]), below - thick - 0.2 * em], [x(means[k]), below + 0.2 * em]], INK, 0.1 * em, [0.25 * em, 0.2 * em]);
      if (slot < 0.95 * em) return;
      const y = slot > 2 * em ? below - thick - 0.7 * em : above + slot / 2;
      const number = value === null ? "absent" : short(value);
      moving.text(number, width, y, "right", INK);
      moving.text(scene.names[k], left + 0.3 * em, y, "left", INK, width - left - em - pen.measureText(number).width);
    });
  }
  return { draw };
}
