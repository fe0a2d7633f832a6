// Shares over time. The equation and its band lie ready, and the agents' lines grow along them.
function prepare(still, moving, scene) {
  const { width, height, em, pen } = still;
  const count = scene.colors.length;
  const [left, right, top, bottom] = [2.9 * em, width - 3.4 * em, 0.6 * em, height - 1.6 * em];
  const x = (time) => left + ((right - left) * time) / scene.end;
  const y = (share) => bottom - (bottom - top) * Math.min(Math.max(share, 0), 1);
  const curve = (times, shares, k) => Array.from(times, (time, row) => [x(time), y(shares[row * count + k])]);

  for (const share of ticks(0, 1, 5)) {
    still.line([[left, y(share)], [right, y(share)]], share ? GRID : FAINT, 1);
    still.text(`${Math.round(100 * share)}%`, left - 0.5 * em, y(share), "right");
  }
  for (const time of ticks(0, scene.end, width / (5 * em))) {
    const clear = x(time) + pen.measureText(short(time)).width / 2 < width - 2.3 * em;
    if (clear) still.text(short(time), x(time), bottom + em, "center");
  }
  still.text("time", width, bottom + em, "right");
  for (const time of scene.events.filter((time) => time <= scene.end)) {
    still.line([[x(time), top], [x(time), bottom]], FAINT, 1, [1, 3]);
  }
  const [times, ode, low, high] = [scene.times, scene.ode, scene.low, scene.high].map(floats);
  scene.colors.forEach((color, k) => {
    pen.beginPath();
    for (const point of [...curve(times, low, k), ...curve(times, high, k).reverse()]) pen.lineTo(...point);
    Object.assign(pen, { fillStyle: color + "38" }).fill();
  });
  // An equation that swings many times is drawn fainter, or it would hide the agents.
  const swings = ode.reduce((sum, share, at) => sum + (Math.abs(share - ode[at - count]) || 0), 0) / count;
  pen.globalAlpha = Math.max(Math.min(4 / swings, 1), 0.2);
  // As in the figures, each dashed line is a darker shade of its strategy.
  const darker = (color) => `#${((parseInt(color.slice(1), 16) >> 1) & 0x7f7f7f).toString(16).padStart(6, "0")}`;
  scene.colors.forEach((color, k) => still.line(curve(times, ode, k), darker(color), 0.1 * em, [0.35 * em, 0.3 * em]));

  function draw(frame) {
    const [times, shares] = [frame.times, frame.shares].map(floats);
    const now = shares.slice(-count);
    moving.clear();
    scene.colors.forEach((color, k) => {
      const points = curve(times, shares, k);
      moving.line(points, color, 0.17 * em);
      moving.disc(...points.at(-1), 0.42 * em, "white");
      moving.disc(...points.at(-1), 0.3 * em, color);
    });
    // The present shares stand in the margin, pushed apart where they would overlap.
    const named = [...now.keys()].sort((a, b) => now[b] - now[a]).slice(0, 8);
    let above = -Infinity;
    named.forEach((k, rank) => {
      const lowest = bottom - 0.3 * em - (named.length - 1 - rank) * 1.1 * em;
      above = Math.min(Math.max(y(now[k]), above + 1.1 * em), lowest);
      moving.text(`${(100 * now[k]).toFixed(now[k] > 0.9995 ? 0 : 1)}%`, width, above, "right", scene.colors[k]);
    });
  }
  return { draw };
}
