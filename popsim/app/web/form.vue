<template>
  <aside data-lm-suppress-shortcuts class="ps-form" :class="{ 'ps-working': waiting, 'ps-writing': writing }" :data-edits="edits"
         @input="draft" @change="send" @keydown.enter="commit" @keydown.esc="abandon">
    <nav>
      <button :aria-pressed="String(!writing)" @click="writing = false">Controls</button>
      <button :aria-pressed="String(writing)" @click="writing = true">Text</button>
    </nav>
    <div v-if="writing" class="ps-text">
      <textarea ref="text" name="text" aria-label="The scenario as text" spellcheck="false" autocapitalize="off"
                :value="shown({ key: 'text', value: text })" :aria-invalid="String(Boolean(textMessage))"></textarea>
      <p v-if="textMessage" class="ps-message ps-error" role="alert">{{ textMessage.with_keys }}</p>
      <button title="Or Ctrl+Enter, or leave the text" @click="typing === 'text' && send({ target: $refs.text })">Apply</button>
    </div>
    <section v-for="section in writing ? [] : sections" :key="section.title">
      <h2>{{ section.title }}</h2>
      <p v-for="message in messagesAt([section.key])" v-bind="noticed(message)">{{ message.text }}</p>
      <div v-for="row in rowsOf(section)" :key="keysOf(row)[0] || row.label" class="ps-item">
        <div v-if="row.cells" class="ps-grid" :style="{ '--columns': row.columns.length }" :class="{ 'ps-many': row.columns.length > 4 }" @paste="paste($event, row.key)">
          <span class="ps-corner">{{ row.label }}</span>
          <div v-for="(head, j) in row.columns" :key="'c' + j" class="ps-head ps-column" :style="{ borderColor: head.color }">
            <input v-if="head.name" v-bind="bound(head.name)" :value="shown(head.name)" class="ps-name">
            <span v-else :title="head.label">{{ head.label }}</span>
            <button v-for="button in head.buttons" v-bind="pressable(button)" @click="press(button)">×</button>
          </div>
          <template v-for="(head, i) in row.rows">
            <div :key="'r' + i" class="ps-head">
              <i v-if="head.color" :style="{ background: head.color }"></i>
              <input v-if="head.name" v-bind="bound(head.name)" :value="shown(head.name)" class="ps-name" :style="{ width: Math.min(head.label.length + 1.5, 12) + 'ch' }">
              <span v-else :title="head.label">{{ head.label }}</span>
              <button v-for="button in head.buttons" v-bind="pressable(button)" @click="press(button)">×</button>
            </div>
            <input v-for="cell in row.cells[i]" :key="cell.key" v-bind="bound(cell)" :value="shown(cell)" :title="cell.value" :style="{ '--letters': shown(cell).length }">
          </template>
        </div>
        <div v-else class="ps-line-up" :class="{ 'ps-heading': row.heading, 'ps-wide': isWide(row) }" :title="row.hint">
          <div v-if="row.name || (row.label && (row.field || row.heading || row.buttons[0].verb !== 'add'))" class="ps-head">
            <i v-if="row.color" :style="{ background: row.color }"></i>
            <input v-if="row.name" v-bind="bound(row.name)" :value="shown(row.name)" class="ps-name">
            <label v-else @click="focus(row)">{{ row.label }}</label>
          </div>
          <input v-if="row.slider" type="range" :name="row.field.key" :aria-label="row.field.label + ', by slider'" v-bind="scale(row.field)" :value="shown(row.field)">
          <select v-if="row.field && row.field.options" v-bind="bound(row.field)" :value="shown(row.field)">
            <option v-for="option in row.field.options" :key="option" :value="option">{{ option }}</option>
          </select>
          <textarea v-else-if="isWide(row)" v-bind="bound(row.field)" :value="shown(row.field)" :rows="Math.min(Math.ceil(row.field.value.length / 38), 8) || 1"></textarea>
          <input v-else-if="row.field" v-bind="bound(row.field)" :value="shown(row.field)" :class="{ 'ps-slid': row.slider }">
          <button v-for="button in row.buttons" :key="button.key" v-bind="pressable(button)" @click="press(button)">{{ button.verb === "remove" ? "×" : button.label }}</button>
          <small v-if="row.note">{{ row.note }}</small>
        </div>
        <p v-for="message in messagesAt(keysOf(row))" v-bind="noticed(message)">{{ message.text }}</p>
      </div>
      <button v-if="section.more.length" class="ps-more" :aria-label="'More: ' + section.title" :aria-expanded="String(Boolean(unfolded[section.title]))"
              @click="$set(unfolded, section.title, !unfolded[section.title])">{{ unfolded[section.title] ? "Fewer" : "More…" }}</button>
    </section>
    <input ref="picker" type="file" aria-label="Network to upload" hidden @change.stop="upload">
  </aside>
</template>

<script>
const UNSENT = "popsim text";
const LONGEST_SHORT_ENTRY = 20; // letters that fit beside a label

module.exports = {
  // What is being typed, or never reached the scenario, outlives an update from the server.
  data: () => ({ drafts: {}, typing: null, sent: 0, waiting: false, writing: false, unfolded: {} }),
  created() {
    [this.scales, this.slid] = [{}, {}];
  },
  // Text that has not reached the scenario survives a reload too.
  mounted() {
    const text = this.own_tab && sessionStorage.getItem(UNSENT);
    if (text) [this.drafts, this.typing, this.writing] = [{ text }, "text", true];
  },
  computed: {
    textMessage() {
      return this.messages.find((message) => message.at === "text" || message.of_draft);
    },
    marked() {
      return new Set(this.messages.map((message) => message.marks));
    },
  },
  watch: {
    "drafts.text"(text) {
      if (this.own_tab) sessionStorage.setItem(UNSENT, text ?? "");
    },
    edits() {
      this.waiting = false;
      const refused = (key) => this.messages.some((message) => message.at === key && message.error && !message.of_draft);
      this.drafts = Object.fromEntries(Object.entries(this.drafts).filter(([key]) => key === this.typing || refused(key)));
      this.$nextTick(this.keepFocus);
    },
    sections([first], [before]) {
      if (first.key === "file" && first.title !== before.title) this.$nextTick(() => this.$el.querySelector("nav").scrollIntoView({ block: "nearest" }));
    },
  },
  methods: {
    rowsOf(section) {
      return this.unfolded[section.title] ? [...section.rows, ...section.more] : section.rows;
    },
    keysOf(row) {
      const heads = [row, ...(row.rows ?? []), ...(row.columns ?? [])];
      const fields = heads.flatMap((head) => [head.field, head.name, ...(head.buttons ?? [])]);
      return [row, ...fields, ...(row.cells ?? []).flat()].map((field) => field?.key).filter(Boolean);
    },
    messagesAt(keys) {
      return this.messages.filter((message) => keys.includes(message.at));
    },
    noticed({ error }) {
      return { class: ["ps-message", { "ps-error": error }], role: error ? "alert" : "status" };
    },
    isWide({ field, wide }) {
      return Boolean(field && !field.options && !field.fixed && (wide || field.value.length > LONGEST_SHORT_ENTRY));
    },
    bound({ key, label, fixed, ...field }) {
      return {
        name: key, "aria-label": label, "aria-invalid": String(this.marked.has(key)), placeholder: field.default,
        disabled: fixed, autocomplete: "off", autocapitalize: "off", spellcheck: "false",
      };
    },
    pressable({ key, label, verb }) {
      return { "data-key": key, "aria-label": label, title: label, class: "ps-" + verb };
    },
    shown({ key, value }) {
      return this.drafts[key] ?? value;
    },
    // A slider keeps its scale for as long as its value comes from it.
    scale({ key, value }) {
      const [number, old] = [Number(value), this.scales[key]];
      if (old && this.slid[key]?.has(number)) return old;
      this.slid[key] = new Set([number]);
      const power = 10 ** Math.floor(Math.log10(Math.abs(number) || 0.5));
      const max = Number((power * [2, 5, 10, 20].find((factor) => factor * power >= 2 * (Math.abs(number) || 0.5))).toPrecision(1));
      return (this.scales[key] = { min: number > 0 ? 0 : -max, max, step: Number((max / 100).toPrecision(1)) });
    },
    focus({ field }) {
      [...this.$el.querySelectorAll("[name]")].findLast((each) => each.name === field?.key)?.focus();
    },
    // An edit can replace or remove the control that has the focus.
    keepFocus() {
      const { key, section } = this.last ?? {};
      this.last = null;
      if (!key || document.activeElement !== document.body) return;
      const same = [...this.$el.querySelectorAll("[name], [data-key]")].findLast((each) => (each.name || each.dataset.key) === key);
      (same ?? section?.querySelector("input, select, button"))?.focus({ preventScroll: true });
    },
    draft({ target }) {
      if (!target.name) return;
      this.typing = target.name;
      this.$set(this.drafts, target.name, target.value);
    },
    // In JupyterLab, Enter alone changes nothing.
    commit(event) {
      const { target } = event;
      if (!target.name || target.options || (target.name === "text" && !event.ctrlKey && !event.metaKey)) return;
      event.preventDefault();
      target.blur();
      target.focus();
    },
    abandon({ target }) {
      if (!(target.name in this.drafts)) return;
      this.$delete(this.drafts, target.name);
      this.typing = null;
      this.command(["dismiss", target.name]);
    },
    send({ target }) {
      if (!(target.name in this.drafts)) return;
      this.typing = null;
      if (target.type === "range") this.slid[target.name].add(Number(target.value));
      this.ask(target.name === "text" ? ["write", target.value] : ["edit", target.name, target.value], target);
    },
    ask(words, control, buffers) {
      this.waiting = true;
      this.last = { key: control.name || control.dataset.key, section: control.closest("section") };
      this.command(words, buffers);
    },
    press({ key, verb }) {
      if (verb !== "upload") return this.ask(["edit", key, ""], document.activeElement);
      this.target = key;
      this.$refs.picker.click();
    },
    async upload({ target }) {
      const [file] = target.files;
      // One byte past the limit is enough for the server to refuse it.
      const content = await file.slice(0, this.largest + 1).arrayBuffer();
      target.value = "";
      this.ask(["upload", file.name, this.target], target, [content]);
    },
    // Several lines are a table, which is read as a file would be.
    paste(event, key) {
      const text = event.clipboardData.getData("text/plain");
      if (!text.trim().includes("\n") || !/^game\.((column_)?payoffs|table)$/.test(key)) return;
      event.preventDefault();
      this.typing = null;
      this.ask(["upload", "pasted.txt", key], event.target, [new TextEncoder().encode(text).buffer]);
    },
  },
};
</script>

<style id="popsim-form">
.ps-form { display: flex; flex: none; flex-direction: column; width: 23.5em; padding: 0.6em 0.9em; overflow-y: auto; scrollbar-width: thin; border-right: 1px solid var(--line); background: white; }
.ps-form.ps-writing { width: min(36em, 50%); }
.ps-form nav { display: flex; gap: 0.3em; }
.ps-page .ps-form nav button { flex: 1; height: 1.9em; }
.ps-page .ps-form [aria-pressed="true"] { border-color: var(--ink); background: var(--field); }
.ps-text { display: flex; flex: 1; flex-direction: column; gap: 0.4em; min-height: 28em; margin-top: 0.5em; }
.ps-form textarea { width: 100%; padding: 0.25em 0.5em; border: 1px solid var(--line); border-radius: 0.4em; background: var(--field); color: inherit; font: inherit; resize: none; }
.ps-text textarea { flex: 1; }
.ps-text :is(textarea, .ps-message) { font-family: ui-monospace, monospace; }
.ps-form section, .ps-item { display: grid; gap: 0.23em; grid-template-columns: minmax(0, 1fr); }
.ps-page .ps-form h2 { margin: 0.85em 0 0.1em; font-size: 0.85em; font-weight: 700; letter-spacing: 0.07em; text-transform: uppercase; color: var(--faint); overflow-wrap: anywhere; }
.ps-line-up { display: flex; flex-wrap: wrap; align-items: center; gap: 0.23em 0.4em; }
.ps-line-up > .ps-head { flex: 1 1 0; }
.ps-line-up > :is(input, select) { width: 11em; }
.ps-line-up > [type="range"] { flex: 1.2 1 0; width: 0; }
.ps-line-up > .ps-slid { width: 4.5em; }
.ps-wide > textarea { order: 1; }
.ps-line-up small { color: var(--faint); }
.ps-line-up .ps-remove + small { width: 100%; }
.ps-heading { margin-top: 0.3em; border-top: 1px solid var(--line); padding-top: 0.2em; font-weight: 700; }
.ps-head { display: flex; align-items: center; min-width: 0; }
.ps-head label { overflow-wrap: anywhere; }
.ps-head span { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.ps-form i { flex: none; width: 0.7em; height: 0.7em; margin-right: 0.3em; border-radius: 50%; }
.ps-page .ps-form input.ps-name { flex: 1 1 auto; width: 100%; padding: 0 0.1em; border-color: transparent; border-bottom: 1px dotted var(--faint); border-radius: 0; background: none; text-align: left; }
.ps-page .ps-form section button { height: 1.85em; padding: 0 0.6em; font-weight: 400; }
.ps-page .ps-form section .ps-remove { width: 1.85em; padding: 0; border: 0; background: none; color: var(--faint); }
.ps-page .ps-form section .ps-more { justify-self: start; padding: 0; border: 0; color: var(--faint); text-decoration: underline; }
.ps-page .ps-form :is(input, select, textarea)[aria-invalid="true"] { border-color: var(--bad); outline-color: var(--bad); background: #fff7f6; }
.ps-grid { display: grid; grid-template-columns: max-content repeat(var(--columns), auto); grid-auto-rows: max-content; align-items: center; gap: 0.23em; max-height: 22em; overflow: auto; scrollbar-width: thin; }
.ps-grid .ps-corner { color: var(--faint); font-size: 0.85em; }
.ps-grid .ps-column { justify-content: center; contain: inline-size; min-width: 2.2em; border-bottom: 2px solid var(--line); }
.ps-many .ps-column { min-width: 3.6em; }
/* A cell with a long formula is cut short, until it has the focus. */
.ps-page .ps-grid > input:not([type]) { --most: calc(26ch / var(--columns)); width: 100%; min-width: min(var(--letters) * 0.85ch + 1ch, var(--most)); padding: 0 0.1em; text-align: center; }
.ps-page .ps-grid > input:not([type]):focus { --most: 32ch; }
</style>
