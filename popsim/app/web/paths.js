// Lines over time. Theory's path and band lie ready, and the agents' lines grow along them.
function prepare(still, moving, scene) {
  const { width, em, pen } = still;
  const count = scene.colors.length;
  const { x, top, bottom, axes, grown } = timeAxis(still, scene);
  const [times, path, low, high] = [scene.times, scene.path, scene.low, scene.high].map(floats);
  let y;
  const curve = (times, values, k) => Array.from(times, (time, row) => [x(time), y(values[row * count + k])]);

  function drawTheory() {
    scene.colors.forEach((color, k) => {
      pen.beginPath();
      for (const point of [...curve(times, low, k), ...curve(times, high, k).reverse()]) pen.lineTo(...point);
      Object.assign(pen, { fillStyle: color + "38" }).fill();
    });
    // An equation that swings many times is drawn fainter, or it would hide the agents.
    const travel = path.reduce((sum, value, at) => sum + (Math.abs(y(value) - y(path[at - count])) || 0), 0);
    pen.globalAlpha = Math.max(Math.min((4 * count * (bottom - top)) / travel, 1), 0.15);
    apart(scene.colors.map((_, k) => curve(times, path, k)), 0.17 * em).forEach((points, k) =>
      still.line(points, scene.colors[k], 0.12 * em, [0.4 * em, 0.3 * em]));
    pen.globalAlpha = 1;
  }

  function draw(frame) {
    const [times, values] = [frame.times, frame.values].map(floats);
    const range = grown(values, path);
    if (range) {
      y = axes(...range);
      drawTheory();
    }
    const now = values.slice(-count);
    moving.clear();
    apart(scene.colors.map((_, k) => curve(times, values, k)), 0.17 * em).forEach((points, k) => {
      moving.line(points, scene.colors[k], 0.17 * em);
      moving.disc(...points.at(-1), 0.42 * em, "white");
      moving.disc(...points.at(-1), 0.3 * em, scene.colors[k]);
    });
    // The present values stand in the margin, pushed apart where they would overlap.
    const named = [...now.keys()].filter((k) => Number.isFinite(now[k])).sort((a, b) => now[b] - now[a]).slice(0, Math.min(8, (bottom - top) / (1.1 * em)));
    let above = -Infinity;
    named.forEach((k, rank) => {
      const lowest = bottom - 0.3 * em - (named.length - 1 - rank) * 1.1 * em;
      above = Math.min(Math.max(y(now[k]), above + 1.1 * em), lowest);
      const digits = scene.counted && now[k] < 1e6 ? 6 : 3;
      const text = scene.percent ? `${(100 * now[k]).toFixed(now[k] > 0.9995 ? 0 : 1)}%` : short(now[k], digits);
      moving.text(text, width, above, "right", scene.colors[k]);
    });
  }
  return { draw };
}
