<template>
  <header data-lm-suppress-shortcuts class="ps-toolbar" :class="{ 'ps-working': working }" :data-step="status.step" :data-serial="status.serial" :data-frames="status.frames">
    <div class="ps-open">
      <span class="ps-logo">popsim</span>
      <select ref="menu" aria-label="Scenario" @change="ask('choose', [$event.target.value])">
        <option v-if="menu.own" value="" disabled>{{ menu.own }}</option>
        <option v-for="name in menu.names" :key="name">{{ name }}</option>
      </select>
    </div>
    <button @click="$refs.picker.click()">Open file</button>
    <input ref="picker" type="file" :accept="menu.accept" hidden @change="open">
    <span class="ps-gap"></span>
    <button class="ps-primary" @click="ask('play', [!status.playing])">
      <svg viewBox="0 0 12 12"><path :d="status.playing ? 'M2 1h3v10H2zM7 1h3v10H7z' : 'M2 1l9 5-9 5z'"/></svg>
      {{ status.playing ? "Pause" : status.ended ? "Play on" : "Play" }}
    </button>
    <button @click="ask('step', [])"><svg viewBox="0 0 12 12"><path d="M1 1l7 5-7 5zM8.5 1h2v10h-2z"/></svg>Step</button>
    <button @click="ask('reset', [])"><svg viewBox="0 0 12 12"><path d="M11 1L4 6l7 5zM1.5 1h2v10h-2z"/></svg>Reset</button>
    <label class="ps-speed">
      Speed
      <input v-model.number="notch" type="range" min="0" :max="speeds.length - 1" aria-label="Speed">
      <b>{{ notch === speeds.length - 1 ? "top" : speeds[notch] + "×" }}</b>
    </label>
    <span class="ps-clock">{{ working ? "Working…" : status.clock }}</span>
    <span class="ps-gap"></span>
    <button v-for="label in menu.downloads" :key="label" :aria-label="'Download ' + label" @click="ask('download', [label])">
      <svg viewBox="0 0 12 12"><path d="M5 1h2v4h2.5L6 8.5 2.5 5H5zM1 9.5h10V11H1z"/></svg>{{ label }}
    </button>
    <div class="ps-progress" :style="{ transform: `scaleX(${status.fraction})` }"></div>
    <p v-if="status.message" class="ps-message ps-error ps-floating" role="alert" title="Click to close"
       @click="dismiss(['open']); dismiss(['play'])">{{ status.message.text }}</p>
  </header>
</template>

<script>
module.exports = {
  data: () => ({ speeds: [0.05, 0.1, 0.25, 0.5, 1, 2, 4, 10, 1e6], notch: 4, working: false }),
  mounted() {
    this.answered();
  },
  beforeDestroy() {
    cancelAnimationFrame(this.nextFrame);
    clearTimeout(this.patience);
  },
  watch: {
    status() {
      this.answered();
    },
    file(file) {
      const url = URL.createObjectURL(new Blob([file.content]));
      Object.assign(document.createElement("a"), { href: url, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(url), 60000);
    },
  },
  methods: {
    ask(command, data, buffers) {
      clearTimeout(this.patience);
      this.patience = setTimeout(() => (this.working = true), 400);
      this[command](data, buffers);
    },
    answered() {
      clearTimeout(this.patience);
      this.working = false;
      if (!this.status.playing) {
        this.askedAfter = null;
        this.$nextTick(() => (this.$refs.menu.value = this.menu.chosen));
      }
      this.askForFrame();
    },
    // One at a time, and one for each refresh of the screen: none pile up, and a hidden tab rests.
    askForFrame() {
      if (!this.status.playing || this.askedAfter === this.status.frames || this.nextFrame) return;
      this.askedAfter = this.status.frames;
      this.nextFrame = requestAnimationFrame(() => {
        this.nextFrame = null;
        this.askForFrame();
      });
      this.ask("frame", [this.speeds[this.notch]]);
    },
    async open({ target }) {
      const [file] = target.files;
      // One byte past the limit is enough for the server to refuse it.
      const content = await file.slice(0, this.menu.largest + 1).arrayBuffer();
      target.value = "";
      this.ask("upload", [file.name], [content]);
    },
  },
};
</script>

<style id="popsim-page">
.ps-page {
  --ink: #1c2530; --faint: #5f6b78; --line: #dde2e8; --field: #f3f5f8; --bad: #a3231a;
  display: flex; flex-direction: column; width: 100%; min-height: 600px; overflow: auto;
  font: clamp(13px, min(0.84vw, 1.5vh), 32px) / 1.3 Roboto, system-ui, sans-serif;
  color: var(--ink); background: #eef1f5;
}
.ps-body { display: flex; flex: 1; min-height: 0; min-width: 1000px; }
.ps-stage { display: flex; flex-direction: column; flex: 1; gap: 0.75em; min-width: 0; padding: 0.75em; }
.ps-row { display: grid; grid-template: minmax(0, 1fr) / repeat(24, minmax(0, 1fr)); flex: 1; gap: 0.75em; min-height: 0; }
.ps-banner + .ps-row { flex: 1.2; }
.ps-cell { grid-column: span var(--width); }
.ps-page .ps-card { height: 100%; font-size: inherit; }

.ps-page :is(input, select, button) { font: inherit; color: inherit; border-radius: 0.4em; }
.ps-page :is(input:not([type]), select) {
  height: 1.85em; min-width: 0; padding: 0 0.5em; border: 1px solid var(--line);
  background: var(--field); text-overflow: ellipsis;
}
.ps-page select { appearance: auto; padding: 0 0.25em; cursor: pointer; }
.ps-page input::placeholder { color: var(--faint); }
.ps-page :is(input, select, button):focus-visible { outline: 2px solid var(--ink); outline-offset: -1px; }
.ps-page button {
  display: inline-flex; flex: none; align-items: center; justify-content: center; gap: 0.45em;
  height: 2.3em; padding: 0 0.85em; border: 1px solid var(--line); background: white; font-weight: 500;
}
.ps-page button:hover { background: var(--field); }
.ps-page button svg { width: 0.9em; height: 0.9em; fill: currentColor; }
.ps-page .ps-primary { width: 7em; border-color: var(--ink); background: var(--ink); color: white; }
.ps-page .ps-primary:hover { background: #364556; }
.ps-page .ps-message {
  grid-column: 1 / -1; margin: 0; padding: 0.35em 0.6em; border-radius: 0.4em;
  background: #e8edf3; white-space: pre-line; overflow-wrap: anywhere;
}
.ps-page .ps-error { background: #fdecea; color: var(--bad); }
.ps-floating {
  position: absolute; top: calc(100% + 0.3em); z-index: 5; max-width: 42em;
  box-shadow: 0 0.2em 0.8em #0004; cursor: pointer;
}

.ps-toolbar {
  position: relative; display: flex; flex: none; align-items: center; gap: 0.5em; min-width: 1000px;
  padding: 0.6em 0.75em 0.6em 1em; border-bottom: 1px solid var(--line); background: white;
}
.ps-open { display: flex; flex: 0 1 21.1em; align-items: center; gap: 1em; min-width: 13em; }
.ps-page .ps-open select { flex: 1; height: 2.3em; font-weight: 500; }
.ps-logo { font-size: 1.5em; font-weight: 700; letter-spacing: -0.03em; }
.ps-gap { flex: 1; }
.ps-speed { display: flex; align-items: center; gap: 0.5em; margin-left: 0.7em; color: var(--faint); }
.ps-speed input { width: 7em; accent-color: var(--ink); }
.ps-speed b { width: 3em; color: var(--ink); font-weight: 500; }
.ps-clock { flex: 0 1 12.5em; font-weight: 500; font-variant-numeric: tabular-nums; white-space: nowrap; }
.ps-progress { position: absolute; inset: auto 0 -1px; height: 2px; background: var(--ink); transform-origin: left; will-change: transform; }
.ps-page:has(.ps-working) { cursor: progress; }
</style>
