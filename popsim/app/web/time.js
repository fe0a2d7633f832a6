// The axes of a picture over model time. The horizontal one lies ready on the still canvas.
function timeAxis(still, scene, label = "time") {
  const { width, height, em, pen } = still;
  const [left, right, top, bottom] = [3.1 * em, width - 3.6 * em, 0.6 * em, height - 1.6 * em];
  const x = (time) => left + ((right - left) * time) / scene.end;

  // Draws both axes for this range of values, and gives the vertical scale.
  function axes(low, high) {
    const y = (value) => bottom - (bottom - top) * Math.min(Math.max((value - low) / (high - low), 0), 1);
    still.clear();
    for (const value of ticks(low, high, Math.min(5, height / (3 * em)))) {
      still.line([[left, y(value)], [right, y(value)]], value ? GRID : FAINT, 1);
      still.text(scene.percent ? `${Math.round(100 * value)}%` : short(value), left - 0.5 * em, y(value), "right");
    }
    for (const time of ticks(0, scene.end, width / (5.5 * em))) {
      const clear = x(time) + pen.measureText(short(time)).width / 2 < width - 2.8 * em;
      if (clear) still.text(short(time), x(time), bottom + em, "center");
    }
    still.text(label, width, bottom + em, "right");
    for (const time of scene.events.filter((time) => time <= scene.end)) {
      still.line([[x(time), top], [x(time), bottom]], FAINT, 1, [1, 3]);
    }
    return y;
  }

  // The scene's own range, or else one that holds these values and only grows.
  let range = null;
  function grown(...arrays) {
    if (scene.range) return range ? null : (range = scene.range);
    const finite = arrays.flatMap((array) => Array.from(array.filter(Number.isFinite)));
    const [low, high] = [Math.min, Math.max].map((pick) => finite.reduce((a, b) => pick(a, b), finite[0] ?? 0));
    if (range && range[0] <= low && high <= range[1]) return null;
    const margin = 0.15 * (high - low || Math.abs(high) || 1);
    return (range = [scene.counted ? 0 : low - margin, high + margin]);
  }
  return { x, left, right, top, bottom, axes, grown };
}
