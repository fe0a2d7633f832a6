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
    const strategies = bytes(frame.strategies);
    for (let k = 0; k < used.length; k++) {
      const pixel = used[k];
      pixels[pixel] = palette[strategies[owner[pixel]]] | (cover[pixel] << 24);
    }
    pen.putImageData(image, 0, 0);
    const marks = frame.marked.map((agent) => spot(agent).map((length) => length / devicePixelRatio));
    moving.line(marks, "white", 0.3 * em);
    moving.line(marks, INK, 0.12 * em);
    marks.forEach(([x, y, size], k) => {
      const radius = Math.max(size, (k ? 0.3 : 0.5) * em);
      moving.disc(x, y, radius + 0.3 * em, "white");
      moving.disc(x, y, radius + 0.17 * em, INK);
      moving.disc(x, y, radius, scene.colors[strategies[frame.marked[k]]]);
    });
  }

  // The nearest agent, or none for a click away from them all.
  function pick(x, y) {
    let [found, least] = [null, Infinity];
    for (let agent = 0; agent < count; agent++) {
      const [across, down, radius] = spot(agent);
      const gap = Math.hypot(across - x * devicePixelRatio, down - y * devicePixelRatio) - radius;
      if (gap < least && gap < em * devicePixelRatio + radius) [found, least] = [agent, gap];
    }
    return found;
  }
  return { draw, pick };
}

// Each of these gives the number of agents, and an agent's center and radius in device pixels.
function lattice({ shape: [rows, columns] }, width, height) {
  const fitting = Math.min(width / columns, height / rows);
  const side = fitting > 6 ? Math.floor(fitting) : fitting;
  const [left, top] = [width - side * columns, height - side * rows].map((room) => Math.floor(room / 2));
  const spot = (k) => [left + ((k % columns) + 0.5) * side, top + (Math.floor(k / columns) + 0.5) * side, side / 2];
  return { count: rows * columns, spot };
}

// A disc for each population, filled like a sunflower.
function crowds({ crowds: sizes }, width, height) {
  const reach = Math.min(width / sizes.length, height) / 2 - 2;
  function spot(agent) {
    const side = agent < sizes[0] ? 0 : 1;
    const [k, root] = [agent - side * sizes[0], Math.sqrt(sizes[side])];
    const spacing = reach / (root + 0.8);
    const [out, angle] = [spacing * Math.sqrt(k + 0.5), k * Math.PI * (3 - Math.sqrt(5))];
    const radius = spacing < 2.2 ? Math.max(1.25 * spacing, 1) : 0.8 * spacing;
    return [(width * (side + 0.5)) / sizes.length + out * Math.cos(angle), height / 2 + out * Math.sin(angle), radius];
  }
  return { count: sizes[0] + (sizes[1] || 0), spot };
}

function network(scene, width, height, still) {
  const [positions, links, weights] = [scene.positions, scene.links, scene.weights].map(floats);
  const [xs, ys] = [0, 1].map((axis) => positions.filter((_, k) => k % 2 === axis));
  const [[left, right], [top, bottom]] = [xs, ys].map((axis) => [Math.min(...axis), Math.max(...axis)]);
  const room = Math.min(width, height);
  const scale = 0.92 * Math.min(width / (right - left || 1), height / (bottom - top || 1));
  const spot = (k) => [
    width / 2 + scale * (xs[k] - (left + right) / 2),
    height / 2 + scale * (ys[k] - (top + bottom) / 2),
    Math.min(Math.max(0.24 * room * Math.sqrt(weights[k] / weights.length), 1.5), 0.035 * room),
  ];
  still.pen.globalAlpha = Math.min(0.6, 12 / Math.sqrt(links.length / 2 + 1));
  for (let k = 0; k < links.length; k += 2) {
    still.line([links[k], links[k + 1]].map((end) => spot(end).map((length) => length / devicePixelRatio)), FAINT, 0.6);
  }
  return { count: weights.length, spot };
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
