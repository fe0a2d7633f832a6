// Agents as a crowd, a lattice or a network. Each pixel is given its agent once, so that a frame
// costs one pass over the pixels, however many agents there are.
function prepare(still, moving, scene) {
  const { pen, em } = moving;
  const { width, height } = pen.canvas;
  const owner = new Int32Array(width * height).fill(-1);
  const cover = new Uint8Array(width * height);
  const { count, spot } = (scene.shape ? lattice : scene.crowds ? crowds : network)(scene, width, height, still);

  if (scene.shape) fillCells(scene.shape, spot, width, owner, cover);
  else for (let agent = 0; agent < count; agent++) fillDot(agent, spot(agent), width, height, owner, cover);
  const used = Int32Array.from(owner.keys()).filter((pixel) => owner[pixel] >= 0);
  const image = pen.createImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const palette = Uint32Array.from(scene.colors, (hex) => parseInt(hex.match(/\w\w/g).reverse().join(""), 16));

  function draw(frame) {
    const codes = bytes(frame.codes);
    for (let k = 0; k < used.length; k++) {
      const pixel = used[k];
      pixels[pixel] = palette[codes[owner[pixel]]] | (cover[pixel] << 24);
    }
    pen.putImageData(image, 0, 0);
    if (frame.marked.length) mark(frame.marked);
  }

  // The first is the one under inspection. Any other that has no place is set around it.
  function mark([[place, code], ...others]) {
    const own = at(place);
    const marks = others.map(([place], k) => {
      const [angle, out] = [(2 * Math.PI * k) / others.length, em * (2.2 + Math.sqrt(others.length) / 3)];
      const inside = (length, room) => Math.min(Math.max(length, 0.5 * em), room - 0.5 * em);
      return place !== null ? at(place) : [inside(own[0] + out * Math.cos(angle), moving.width), inside(own[1] + out * Math.sin(angle), moving.height), 0];
    });
    for (const other of marks) moving.line([own, other], "white", 0.25 * em);
    for (const other of marks) moving.line([own, other], INK, 0.1 * em);
    const ring = ([x, y, size], least, code) => {
      const radius = scene.shape ? Math.max(0.7 * size, 0.6 * least) : Math.max(size, least);
      moving.disc(x, y, radius + 0.26 * em, "white");
      moving.disc(x, y, radius + 0.15 * em, INK);
      moving.disc(x, y, radius, scene.colors[code]);
    };
    marks.forEach((other, k) => ring(other, 0.25 * em, others[k][1]));
    ring(own, 0.5 * em, code);
  }
  const at = (agent) => spot(agent).map((length) => length / devicePixelRatio);
  return { draw, spots: { count, at } };
}

// Each of these gives the number of agents, and an agent's center and radius in device pixels.
function lattice({ shape: [rows, columns] }, width, height) {
  const fitting = Math.min(width / columns, height / rows);
  const side = fitting > 6 ? Math.floor(fitting) : fitting;
  const [left, top] = [width - side * columns, height - side * rows].map((room) => Math.floor(room / 2));
  const spot = (k) => [left + ((k % columns) + 0.5) * side, top + (Math.floor(k / columns) + 0.5) * side, side / 2];
  return { count: rows * columns, spot };
}

// A disc for each population, filled like a sunflower, above its role's name.
function crowds({ crowds: sizes, roles }, width, height, still) {
  const caption = roles.length ? 1.4 * still.em * devicePixelRatio : 0;
  const reachWith = (columns) => Math.min(width / columns, height / Math.ceil(sizes.length / columns) - caption) / 2 - 2;
  const columns = sizes.map((_, k) => k + 1).reduce((best, each) => (reachWith(each) > reachWith(best) ? each : best));
  const [reach, rows] = [reachWith(columns), Math.ceil(sizes.length / columns)];
  const centers = sizes.map((_, side) => {
    const row = Math.floor(side / columns);
    const beside = Math.min(columns, sizes.length - row * columns);
    return [width / 2 + ((side % columns) - (beside - 1) / 2) * (width / columns), (height * (row + 0.5)) / rows - caption / 2];
  });
  roles.forEach((role, side) => {
    const [x, y, room] = [centers[side][0], centers[side][1] + reach + caption / 2, width / columns].map((length) => length / devicePixelRatio);
    still.text(role, x, y, "center", INK, room);
  });
  function spot(agent) {
    let [side, k] = [0, agent];
    while (k >= sizes[side]) k -= sizes[side++];
    const spacing = reach / (Math.sqrt(sizes[side]) + 0.8);
    const [out, angle] = [spacing * Math.sqrt(k + 0.5), k * Math.PI * (3 - Math.sqrt(5))];
    const radius = spacing < 2.2 ? Math.max(1.25 * spacing, 1) : 0.8 * spacing;
    return [centers[side][0] + out * Math.cos(angle), centers[side][1] + out * Math.sin(angle), radius];
  }
  return { count: sizes.reduce((sum, size) => sum + size), spot };
}

function network(scene, width, height, still) {
  const [positions, sizes] = [scene.positions, scene.sizes].map(floats);
  const [xs, ys] = [0, 1].map((axis) => positions.filter((_, k) => k % 2 === axis));
  const [[left, right], [top, bottom]] = [xs, ys].map((axis) => [Math.min(...axis), Math.max(...axis)]);
  const room = Math.min(width, height);
  const scale = 0.87 * Math.min(width / (right - left || 1), height / (bottom - top || 1));
  const spot = (k) => [
    width / 2 + scale * (xs[k] - (left + right) / 2),
    height / 2 + scale * (ys[k] - (top + bottom) / 2),
    Math.min(Math.max(0.24 * room * Math.sqrt(sizes[k] / sizes.length), 1.5), 0.035 * room),
  ];
  // The links that are played on, and then any that are copied along.
  scene.links.forEach(({ weighted, directed, ...links }, second) => {
    const [ends, widths] = [links.ends, links.widths].map(floats);
    const dashes = second ? [4, 3] : [];
    still.pen.globalAlpha = Math.min(0.7, 12 / Math.sqrt(widths.length + 1));
    widths.forEach((weight, k) => {
      const [from, to] = [ends[2 * k], ends[2 * k + 1]].map((end) => spot(end).map((length) => length / devicePixelRatio));
      const thickness = weighted ? 0.4 + weight * Math.min(5, 60 / Math.sqrt(widths.length)) : 0.7;
      if (!directed) return still.line([from, to], FAINT, thickness, dashes);
      const part = 1 - (to[2] + thickness) / Math.hypot(to[0] - from[0], to[1] - from[1]);
      const tip = [0, 1].map((axis) => from[axis] + part * (to[axis] - from[axis]));
      still.arrow(from, tip, FAINT, thickness, 3 + 0.5 * to[2] + thickness, dashes);
    });
  });
  return { count: sizes.length, spot };
}

function fillCells([rows, columns], spot, width, owner, cover) {
  const [x, y, radius] = spot(0);
  const [left, top, side] = [Math.round(x - radius), Math.round(y - radius), 2 * radius];
  for (let down = 0; down < Math.floor(rows * side); down++) {
    for (let across = 0; across < Math.floor(columns * side); across++) {
      const pixel = (top + down) * width + left + across;
      owner[pixel] = Math.floor(down / side) * columns + Math.floor(across / side);
      cover[pixel] = side > 6 && !(down % side && across % side) ? 170 : 255;
    }
  }
}

// A pixel goes to the dot that covers most of it.
function fillDot(agent, [x, y, radius], width, height, owner, cover) {
  for (let down = Math.max(Math.floor(y - radius), 0); down < Math.min(y + radius, height); down++) {
    for (let across = Math.max(Math.floor(x - radius), 0); across < Math.min(x + radius, width); across++) {
      const inside = radius + 0.5 - Math.sqrt((across + 0.5 - x) ** 2 + (down + 0.5 - y) ** 2);
      const [pixel, part] = [down * width + across, Math.floor(255 * Math.min(inside, 1))];
      if (part > cover[pixel]) [owner[pixel], cover[pixel]] = [agent, part];
    }
  }
}
