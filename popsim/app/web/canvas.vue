<template>
  <section class="ps-card" :aria-label="title" data-lm-suppress-shortcuts>
    <header>
      <h2>{{ title }}</h2>
      <select v-if="menu && menu.options.length > 1" :aria-label="menu.label" :title="menu.label" :value="menu.chosen" @change="choose($event.target.value)">
        <option v-for="option in menu.options" :key="option" :value="option">{{ option }}</option>
      </select>
      <span v-if="scene.note">{{ scene.note }}</span>
      <span v-if="frame.scale">{{ frame.scale[0] }} <i class="ps-scale" :style="{ background: `linear-gradient(to right, ${scene.colors.slice(0, -1)})` }"></i>{{ frame.scale[1] }}</span>
      <span v-for="item in entries" :title="item.label"><i v-if="item.mark" :class="'ps-' + item.mark" :style="{ color: item.color }"></i>{{ item.label }}</span>
    </header>
    <button class="ps-enlarge" :aria-label="'Full screen: ' + title" title="Full screen" @click="enlarge">
      <svg viewBox="0 0 12 12"><path d="M7 1h4v4M11 1L7 5M5 11H1V7M1 11l4-4"/></svg>
    </button>
    <div ref="area" class="ps-area">
      <img v-if="scene.image" :src="scene.image" :alt="scene.note">
      <canvas ref="still"></canvas>
      <canvas ref="moving" role="img" :aria-label="title + ', as a picture'" :tabindex="pickable ? 0 : null" @click="click" @keydown="move"></canvas>
    </div>
    <footer v-if="lines.length" :class="{ 'ps-steady': frame.marked, 'ps-brief': menu && menu.options.length === 1 }">
      <p v-for="line in lines">{{ line }}</p>
    </footer>
  </section>
</template>

<script>
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LONGEST_FIXED_KEY = 10;

module.exports = {
  data: () => ({ pickable: false, picked: null }),
  computed: {
    lines() {
      return (!this.scene.failed && this.frame.lines) || this.scene.lines || [];
    },
    // A long key scrolls, so it has the leading lines first.
    entries() {
      const [key, ranks] = [this.scene.key || [], this.frame.ranks];
      if (key.length <= LONGEST_FIXED_KEY || !ranks) return key;
      return [...key.slice(ranks.length), ...ranks.map((k) => key[k])];
    },
  },
  mounted() {
    this.observer = new ResizeObserver(() => this.prepare());
    this.observer.observe(this.$refs.area);
    if (document.fonts.status === "loading") document.fonts.ready.then(() => this.prepare());
  },
  beforeDestroy() {
    this.observer.disconnect();
  },
  watch: {
    painter() {
      this.prepare();
    },
    scene() {
      this.prepare();
    },
    frame() {
      if (!this.frame.failed) this.picture?.draw(this.frame);
    },
  },
  methods: {
    // A painter's `prepare(still, moving, scene)` returns `draw(frame)`, and may return `spots` to
    // pick from: their `count`, and the center and radius `at` each.
    prepare() {
      const { area, still, moving } = this.$refs;
      this.picture = null;
      if (!area?.clientWidth || !area.clientHeight) return;
      const { prepare, surface } = new Function(`${this.painter}; return { prepare, surface };`)();
      const surfaces = [still, moving].map(surface);
      if (this.scene.failed) return;
      this.picture = prepare(...surfaces, this.scene);
      this.pickable = Boolean(this.picture.spots);
      if (!this.frame.failed) this.picture.draw(this.frame);
    },
    enlarge() {
      if (document.fullscreenElement) document.exitFullscreen();
      else this.$el.requestFullscreen();
    },
    // The spot of the least finite cost, or none.
    cheapest(cost) {
      const { count, at } = this.picture.spots;
      let [found, least] = [null, Infinity];
      for (let spot = 0; spot < count; spot++) {
        const own = cost(...at(spot));
        if (own < least) [found, least] = [spot, own];
      }
      return found;
    },
    select(spot) {
      this.pick((this.picked = spot));
    },
    click({ offsetX, offsetY }) {
      if (!this.picture?.spots) return;
      this.select(this.cheapest((x, y, radius) => {
        const gap = Math.hypot(x - offsetX, y - offsetY) - radius;
        return gap < 14 + radius ? gap : Infinity;
      }));
    },
    move(event) {
      const [way, { spots }] = [ARROWS[event.key], this.picture ?? {}];
      if (event.key === "Escape") this.select(null);
      if (!spots || !(way || event.key === "Enter" || event.key === " ")) return;
      event.preventDefault();
      if (this.picked === null || this.picked >= spots.count) {
        const { clientWidth, clientHeight } = event.target;
        this.select(this.cheapest((x, y) => Math.hypot(x - clientWidth / 2, y - clientHeight / 2)));
      } else if (way) {
        const [left, top] = spots.at(this.picked);
        this.select(this.cheapest((x, y) => {
          const [along, aside] = [(x - left) * way[0] + (y - top) * way[1], (x - left) * way[1] + (y - top) * way[0]];
          return along > 0 ? along + 2 * Math.abs(aside) : Infinity;
        }) ?? this.picked);
      }
    },
  },
};
</script>

<style id="popsim-card">
.ps-card {
  display: flex; flex-direction: column; height: 380px; padding: 0.65em 0.85em; overflow: hidden; contain: strict;
  border: 1px solid #dde2e8; border-radius: 0.6em; background: white; color: #1c2530;
  font: 13px / 1.3 Roboto, system-ui, sans-serif;
}
.ps-card header {
  display: flex; flex: none; flex-wrap: wrap; align-items: baseline; justify-content: end; gap: 0 0.9em;
  max-height: 30%; margin: 0 1.9em 0.3em 0; overflow-y: auto; scrollbar-width: thin;
}
.ps-card header h2 { margin: 0 auto 0 0; font-size: 1.08em; font-weight: 700; }
.ps-card header span { color: #5f6b78; font-size: 0.92em; overflow-wrap: anywhere; }
.ps-card header i { display: inline-block; width: 1.3em; margin-right: 0.35em; vertical-align: middle; }
.ps-card header select { max-width: 100%; appearance: auto; }
.ps-card button.ps-enlarge { position: absolute; top: 0.15em; right: 0.15em; width: 2.4em; height: 2.4em; padding: 0; border: 0; background: none; }
.ps-card button.ps-enlarge svg { width: 0.9em; fill: none; stroke: #5f6b78; stroke-width: 1.3; }
section.ps-card:fullscreen { border-radius: 0; font-size: max(2.5vmin, 13px); }
.ps-line { border-top: 0.25em solid; border-radius: 0.2em; }
.ps-dashes { border-top: 0.15em dashed; }
.ps-patch { height: 0.8em; border: 1px solid #dde2e8; background: currentColor; }
.ps-band { height: 0.8em; background: #5f6b7840; }
.ps-card header .ps-scale { width: 4em; height: 0.7em; }
.ps-area { position: relative; flex: 1; min-height: 0; }
.ps-area > * { position: absolute; width: 100%; height: 100%; object-fit: contain; }
.ps-area > canvas { will-change: transform; }
.ps-area > [tabindex] { cursor: pointer; }
.ps-card footer { flex: none; max-height: 40%; margin-top: 0.3em; overflow-y: auto; color: #5f6b78; font-size: 0.92em; }
.ps-card footer p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
/* Its height is fixed, or the picture above would be laid out again as the words change. */
.ps-card .ps-steady { display: grid; align-content: safe center; height: 5.3em; color: #1c2530; text-align: center; font-variant-numeric: tabular-nums; }
@container (min-width: 1200px) { .ps-card .ps-steady.ps-brief { height: 4em; } }
</style>
