<template>
  <section class="ps-card" :aria-label="title">
    <header>
      <h2>{{ title }}</h2>
      <span v-if="scene.note" :title="scene.note">{{ scene.note }}</span>
      <span v-for="item in scene.key" :title="item.label"><i v-if="item.mark" :class="'ps-' + item.mark" :style="{ color: item.color }"></i>{{ item.label }}</span>
      <svg class="ps-enlarge" viewBox="0 0 12 12" role="button" tabindex="0" @click="enlarge" @keydown.enter="enlarge">
        <title>Full screen</title><path d="M7 1h4v4M11 1L7 5M5 11H1V7M1 11l4-4"/>
      </svg>
    </header>
    <div ref="area" class="ps-area">
      <img v-if="scene.image" :src="scene.image" :alt="scene.note">
      <canvas ref="still"></canvas>
      <canvas ref="moving" @click="click"></canvas>
    </div>
    <footer v-if="lines.length" :class="{ 'ps-steady': frame.lines }">
      <p v-for="line in lines" :title="line">{{ line }}</p>
    </footer>
  </section>
</template>

<script>
module.exports = {
  computed: {
    lines() {
      return this.frame.lines || this.scene.lines || [];
    },
  },
  mounted() {
    this.observer = new ResizeObserver(() => this.prepare());
    this.observer.observe(this.$refs.area);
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
      this.picture?.draw(this.frame);
    },
  },
  methods: {
    // A painter's `prepare(still, moving, scene)` returns `draw(frame)`, and may return `pick(x, y)`.
    prepare() {
      const { area, still, moving } = this.$refs;
      this.picture = null;
      if (!area?.clientWidth || !area.clientHeight) return;
      const { prepare, surface } = new Function(`${this.painter}; return { prepare, surface };`)();
      this.picture = prepare(surface(still), surface(moving), this.scene);
      moving.style.cursor = this.picture.pick ? "pointer" : "";
      this.picture.draw(this.frame);
    },
    enlarge() {
      if (document.fullscreenElement) document.exitFullscreen();
      else this.$el.requestFullscreen();
    },
    click({ offsetX, offsetY }) {
      if (this.picture?.pick) this.pick(this.picture.pick(offsetX, offsetY));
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
.ps-card header { display: flex; flex: none; flex-wrap: wrap; align-items: baseline; justify-content: end; gap: 0 0.9em; margin-bottom: 0.3em; padding-right: 1.6em; }
.ps-card header h2 { margin: 0 auto 0 0; font-size: 1.08em; font-weight: 700; }
.ps-card header span { max-width: 22em; overflow: hidden; color: #5f6b78; font-size: 0.92em; white-space: nowrap; text-overflow: ellipsis; }
.ps-card header i { display: inline-block; width: 1.3em; margin-right: 0.35em; vertical-align: middle; }
.ps-enlarge { position: absolute; top: 0.9em; right: 0.85em; width: 0.9em; fill: none; stroke: #8a95a1; stroke-width: 1.3; cursor: pointer; }
section.ps-card:fullscreen { border-radius: 0; font-size: 2.5vh; }
.ps-line { border-top: 0.25em solid; border-radius: 0.2em; }
.ps-dashes { border-top: 0.12em dashed #1c2530; }
.ps-band { height: 0.8em; background: #5f6b7840; }
.ps-area { position: relative; flex: 1; min-height: 0; }
.ps-area > * { position: absolute; width: 100%; height: 100%; object-fit: contain; }
.ps-area > canvas { will-change: transform; }
.ps-card footer { flex: none; margin-top: 0.3em; color: #5f6b78; font-size: 0.92em; }
.ps-card footer p { margin: 0; }
.ps-card .ps-steady { display: grid; align-content: center; height: 2.6em; color: #1c2530; text-align: center; font-variant-numeric: tabular-nums; }
.ps-steady p { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
</style>
