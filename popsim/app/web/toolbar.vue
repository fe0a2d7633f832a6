<template>
  <header data-lm-suppress-shortcuts class="ps-toolbar" :class="{ 'ps-working': working }" :data-step="status.step" :data-serial="status.serial">
    <div class="ps-group ps-open">
      <span class="ps-logo">popsim</span>
      <select ref="menu" aria-label="Scenario" @change="ask('choose', $event.target.value)">
        <option v-if="!menu.chosen" value="" disabled>{{ menu.own }}</option>
        <option v-for="name in menu.new" :key="name">{{ name }}</option>
        <optgroup v-once label="Built in">
          <option v-for="name in menu.names" :key="name">{{ name }}</option>
        </optgroup>
      </select>
      <button @click="$refs.picker.click()">Open file</button>
      <input ref="picker" type="file" aria-label="File to open" :accept="menu.accept" hidden @change="open">
      <button aria-label="Undo" title="Undo" :aria-disabled="String(!menu.undo)" @click="ask('undo')"><svg viewBox="0 0 12 12"><path d="M5 0v2.6c5 0 7 3 7 9-1.5-4-3.5-5-7-5V9L0 4.5z"/></svg></button>
      <button aria-label="Redo" title="Redo" :aria-disabled="String(!menu.redo)" @click="ask('redo')"><svg viewBox="0 0 12 12"><path d="M7 0v2.6c-5 0-7 3-7 9 1.5-4 3.5-5 7-5V9l5-4.5z"/></svg></button>
    </div>
    <div class="ps-group">
      <button class="ps-primary" @click="ask('play', !status.playing)">
        <svg viewBox="0 0 12 12"><path :d="status.playing ? 'M2 1h3v10H2zM7 1h3v10H7z' : 'M2 1l9 5-9 5z'"/></svg>
        {{ status.playing ? "Pause" : status.ended && !status.ending ? "Play on" : "Play" }}
      </button>
      <button @click="ask('step')"><svg viewBox="0 0 12 12"><path d="M1 1l7 5-7 5zM8.5 1h2v10h-2z"/></svg>Step</button>
      <button @click="ask('reset')"><svg viewBox="0 0 12 12"><path d="M11 1L4 6l7 5zM1.5 1h2v10h-2z"/></svg>Reset</button>
      <button class="ps-turn" @click="turn">Panel</button>
    </div>
    <div class="ps-group ps-time">
      <label class="ps-speed">
        <span>Speed</span>
        <input v-model.number="notch" type="range" min="0" :max="speeds.length - 1" aria-label="Speed">
        <b>{{ notch === speeds.length - 1 ? "top" : speeds[notch] + "×" }}</b>
      </label>
      <div class="ps-dial"><span class="ps-clock">{{ working ? "Working…" : status.clock }}</span></div>
    </div>
    <div class="ps-group ps-files">
      <button v-for="label in menu.downloads" :key="label" :aria-label="'Download ' + label" @click="ask('download', label)">
        <svg viewBox="0 0 12 12"><path d="M5 1h2v4h2.5L6 8.5 2.5 5H5zM1 9.5h10V11H1z"/></svg>{{ label }}
      </button>
      <button v-if="saved" ref="sharer" :aria-expanded="String(sharing)" @click="share">Link</button>
    </div>
    <div class="ps-progress" :style="{ transform: `scaleX(${status.fraction})` }"></div>
    <div v-if="menu.message" class="ps-message ps-error ps-floating">
      <p role="alert">{{ menu.message }}</p>
      <button aria-label="Close the message" @click="ask('dismiss', 'toolbar')">×</button>
    </div>
    <div v-else-if="status.ending && !sharing" class="ps-message ps-floating ps-ending">
      <p role="status">{{ status.ending }}</p>
    </div>
    <div v-else-if="sharing" class="ps-message ps-floating ps-share" @keydown.esc="share">
      <p>{{ copied ? "Copied. " : "" }}It opens this scenario and seed. In an app at another address, keep the part from #.
        <input ref="link" readonly aria-label="Link to this scenario" :value="link">
      </p>
      <button aria-label="Close the link" @click="share">×</button>
    </div>
  </header>
</template>

<script>
const STORED = "popsim history";
const PATIENCE = 400; // milliseconds until the page says that it waits
const RETRY = 2000; // and until it asks again, since a dropped connection loses messages

module.exports = {
  data: () => ({ speeds: [0.05, 0.1, 0.25, 0.5, 1, 2, 4, 10, 1e6], notch: 4, working: false, sharing: false, copied: false }),
  computed: {
    link() {
      return `${location.origin}${location.pathname}#scenario=${this.saved.link}`;
    },
  },
  mounted() {
    this.ticket = this.status.ticket;
    this.answered();
    this.showChosen();
    if (!this.saved) return;
    const [history, link] = [JSON.parse(sessionStorage.getItem(STORED) ?? "[]"), this.takeLink()];
    if (history.length || link) this.ask("restore", history, link);
    window.addEventListener("hashchange", this.follow);
  },
  beforeDestroy() {
    window.removeEventListener("hashchange", this.follow);
    cancelAnimationFrame(this.nextFrame);
    clearTimeout(this.patience);
    clearTimeout(this.retry);
  },
  watch: {
    status() {
      this.answered();
    },
    menu() {
      this.showChosen();
    },
    saved({ history }) {
      this.copied = false;
      if (history.length) sessionStorage.setItem(STORED, JSON.stringify(history));
    },
    file(file) {
      const url = URL.createObjectURL(new Blob([file.content]));
      Object.assign(document.createElement("a"), { href: url, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(url), 60000);
    },
  },
  methods: {
    ask(...words) {
      this.wait();
      this.command(words);
    },
    wait() {
      clearTimeout(this.patience);
      clearTimeout(this.retry);
      this.patience = setTimeout(() => (this.working = true), PATIENCE);
      this.retry = setTimeout(() => this.ask("frame", 0, ++this.ticket), RETRY);
    },
    answered() {
      if (this.status.ticket !== this.ticket) return;
      clearTimeout(this.patience);
      clearTimeout(this.retry);
      this.working = false;
      this.askForFrame();
    },
    // One at a time, and one for each refresh of the screen: none pile up, and a hidden tab rests.
    askForFrame() {
      if (!this.status.playing || this.status.ticket !== this.ticket || this.nextFrame) return;
      this.nextFrame = requestAnimationFrame(() => {
        this.nextFrame = null;
        this.askForFrame();
      });
      this.ask("frame", this.speeds[this.notch], ++this.ticket);
    },
    showChosen() {
      this.$nextTick(() => (this.$refs.menu.value = this.menu.chosen));
    },
    async open({ target }) {
      const [file] = target.files;
      // One byte past the limit is enough for the server to refuse it.
      const content = await file.slice(0, this.menu.largest + 1).arrayBuffer();
      target.value = "";
      this.wait();
      this.command(["upload", file.name, ""], [content]);
    },
    // It leaves the address, so that a reload keeps later edits.
    takeLink() {
      const link = location.hash.match(/^#scenario=(.+)/)?.[1] ?? "";
      if (link) history.replaceState(null, "", location.pathname);
      return link;
    },
    follow() {
      const link = this.takeLink();
      if (link) this.ask("follow", link);
    },
    async share() {
      this.sharing = !this.sharing;
      await this.$nextTick();
      if (!this.sharing) return this.$refs.sharer.focus();
      this.$refs.link.focus();
      this.$refs.link.select();
      // Browsers offer a clipboard only at some addresses. Elsewhere the link is left selected.
      navigator.clipboard?.writeText(this.link).then(() => (this.copied = true), () => {});
    },
    // On a narrow screen the panel lies beneath the views.
    turn() {
      const body = this.$el.parentElement.querySelector(".ps-body");
      const panel = body.querySelector(".ps-form").offsetTop;
      body.scrollTop = body.scrollTop < panel - body.clientHeight / 2 ? panel : 0;
    },
  },
};
</script>

<style id="popsim-page">
.ps-page {
  --ink: #1c2530; --faint: #5f6b78; --line: #dde2e8; --field: #f3f5f8; --bad: #a3231a;
  display: flex; flex-direction: column; width: 100%; overflow: hidden; container-type: inline-size;
  font: clamp(13px, min(0.84vw, 1.5vh), 32px) / 1.3 Roboto, system-ui, sans-serif;
  color: var(--ink); background: #eef1f5;
}
.ps-body { position: relative; display: flex; flex: 1; min-height: 0; }
.ps-stage { display: flex; flex-direction: column; flex: 1; gap: 0.75em; min-width: 0; padding: 0.75em; overflow-y: auto; scrollbar-width: thin; }
.ps-row { display: flex; flex: 1 0 17em; gap: 0.75em; }
.ps-banner + .ps-row { flex: 1.2 0 21em; }
.ps-cell { position: relative; flex: var(--width) 1 0; min-width: 0; }
.ps-cell > * { position: absolute; inset: 0; }
.ps-page .ps-card { height: 100%; font-size: inherit; }

.ps-page :is(input, select, button) { font: inherit; color: inherit; border-radius: 0.4em; }
.ps-page :is(input:not([type]), select) {
  height: 1.85em; min-width: 0; padding: 0 0.5em; border: 1px solid var(--line);
  background: var(--field); text-overflow: ellipsis;
}
.ps-page select { appearance: auto; padding: 0 0.25em; cursor: pointer; }
.ps-page input::placeholder { color: var(--faint); }
.ps-page :focus-visible { outline: 2px solid var(--ink); outline-offset: -1px; }
.ps-page .ps-primary:focus-visible { outline-offset: 2px; }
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
  background: #e8edf3; white-space: pre-wrap; overflow-wrap: anywhere;
}
.ps-page .ps-error { background: #fdecea; color: var(--bad); }
.ps-page .ps-floating {
  position: absolute; top: calc(100% + 0.3em); z-index: 5; display: flex; align-items: start; gap: 0.6em;
  max-width: min(42em, 100% - 1.5em); box-shadow: 0 0.2em 0.8em #0004;
}
.ps-page .ps-floating.ps-ending { right: 0.6em; left: auto; }
.ps-page .ps-floating p { flex: 1; margin: 0.3em 0; }
.ps-page .ps-share { right: 0.75em; white-space: normal; }
.ps-page .ps-share input:not([type]) { width: 100%; margin-top: 0.3em; background: white; }

.ps-toolbar {
  position: relative; display: flex; flex: none; flex-wrap: wrap; align-items: center; gap: 0.4em 1em;
  padding: 0.6em 0.75em; border-bottom: 1px solid var(--line); background: white;
}
.ps-group { display: flex; align-items: center; gap: 0.4em; }
.ps-open { flex: 9 1 27em; min-width: 0; max-width: 31em; }
.ps-page .ps-open select { flex: 1; width: 0; height: 2.3em; font-weight: 500; }
.ps-logo { margin-right: 0.3em; font-size: 1.5em; font-weight: 700; letter-spacing: -0.03em; }
.ps-time { flex: 1 1 22em; }
.ps-files { flex-wrap: wrap; }
.ps-speed { display: flex; align-items: center; gap: 0.5em; color: var(--faint); }
.ps-page input[type="range"] { accent-color: var(--ink); }
.ps-speed input { width: 6em; }
.ps-speed b { width: 2.8em; color: var(--ink); font-weight: 500; }
/* Sealed off, or each frame's new time would lay out the whole page again. */
.ps-dial { position: relative; flex: 1; height: 2.3em; }
.ps-clock { position: absolute; display: grid; align-content: center; width: 100%; height: 100%; contain: strict; font-weight: 500; font-variant-numeric: tabular-nums; line-height: 1.1; }
.ps-progress { position: absolute; inset: auto 0 -1px; height: 2px; background: var(--ink); transform-origin: left; will-change: transform; }
.ps-page:has(.ps-working) { cursor: progress; }
.ps-page [aria-disabled="true"] { color: #a9b2bc; }
.ps-page .ps-turn { display: none; }

@container (max-width: 1100px) {
  .ps-row, .ps-banner + .ps-row { flex: 1 0 auto; flex-wrap: wrap; }
  .ps-cell { flex-basis: calc(10em + var(--width) * 1em); min-height: 20em; }
  .ps-banner + .ps-row .ps-cell { min-height: 23em; }
}
@container (max-width: 640px) {
  .ps-body { flex-direction: column; overflow-y: auto; }
  .ps-body > .ps-stage { order: -1; flex: none; overflow: visible; }
  .ps-body > .ps-form { width: auto; overflow: visible; }
  .ps-page .ps-turn { display: inline-flex; }
  .ps-logo, .ps-speed span { display: none; }
}
@media (pointer: coarse) {
  .ps-page :is(input:not([type]), select, button) { min-height: 2.5em; }
}
</style>
