<template>
  <aside data-lm-suppress-shortcuts class="ps-form" :class="{ 'ps-working': waiting }" :data-edits="edits" @keydown.enter="commit">
    <section v-for="section in sections" :key="section.title">
      <h2>{{ section.title }}</h2>
      <template v-for="control in section.controls">
        <div v-if="control.kind === 'grid'" :key="control.key" class="ps-grid"
             :style="{ gridTemplateColumns: `${control.columns.length > 4 ? 'max-content' : 'auto'} repeat(${control.columns.length}, minmax(${control.columns.length > 4 ? 3.2 : 0}em, 1fr))` }">
          <span class="ps-corner">{{ control.label }}</span>
          <span v-for="[name, color] in control.columns" :title="name" class="ps-column" :style="{ borderColor: color }">{{ name }}</span>
          <template v-for="([name, color], i) in control.rows">
            <span :title="name"><i v-if="color" :style="{ background: color }"></i>{{ name }}</span>
            <input v-for="(cell, j) in control.cells[i]" :key="`${i}:${j}`" :title="cell"
                   v-bind="attributes(`${control.key}:${i}:${j}`, `${control.label}: ${name} against ${control.columns[j][0]}`)"
                   :value="shown(`${control.key}:${i}:${j}`, cell)" @input="draft" @change="send">
          </template>
        </div>
        <label v-else :key="control.key" :title="`${control.label}: ${control.hint}`">
          <span><i v-if="control.color" :style="{ background: control.color }"></i>{{ control.label }}</span>
          <select v-if="control.options" v-bind="attributes(control.key, control.label)"
                  :value="shown(control.key, control.value)" @input="draft" @change="send">
            <option v-for="option in control.options" :key="option">{{ option }}</option>
          </select>
          <input v-else v-bind="attributes(control.key, control.label)" :placeholder="control.default"
                 :value="shown(control.key, control.value)" @input="draft" @change="send">
        </label>
        <p v-for="message in messagesOf(control)" class="ps-message" :class="{ 'ps-error': message.error }"
           :role="message.error ? 'alert' : 'status'">{{ message.text }}</p>
      </template>
    </section>
  </aside>
</template>

<script>
module.exports = {
  // What is being typed, or was refused, outlives an update from the server.
  data: () => ({ drafts: {}, typing: null, waiting: false }),
  watch: {
    edits() {
      this.waiting = false;
      const kept = ([key]) => key === this.typing || this.refused(key);
      this.drafts = Object.fromEntries(Object.entries(this.drafts).filter(kept));
    },
    messages() {
      this.$nextTick(() => this.$el.querySelector(".ps-message")?.scrollIntoView({ block: "nearest" }));
    },
  },
  methods: {
    attributes(key, label) {
      return { name: key, "aria-label": label, "aria-invalid": this.refused(key), autocomplete: "off", spellcheck: "false" };
    },
    refused(key) {
      return Boolean(this.messages[key]?.error);
    },
    shown(key, value) {
      return this.drafts[key] ?? value;
    },
    messagesOf(control) {
      const own = (key) => key === control.key || (control.cells && key.startsWith(control.key + ":"));
      return Object.keys(this.messages).filter(own).map((key) => this.messages[key]);
    },
    draft({ target }) {
      this.typing = target.name;
      this.$set(this.drafts, target.name, target.value);
    },
    // In JupyterLab, Enter alone changes nothing.
    commit({ target }) {
      target.blur();
      target.focus();
    },
    send({ target }) {
      this.typing = null;
      this.waiting = true;
      this.edit([target.name, target.value]);
    },
  },
};
</script>

<style id="popsim-form">
.ps-form { flex: none; width: 22.6em; padding: 0.2em 1em 0.6em; overflow-y: auto; scrollbar-width: thin; border-right: 1px solid var(--line); background: white; }
.ps-form section { display: grid; gap: 0.23em; grid-template-columns: minmax(0, 1fr); }
.ps-page .ps-form h2 { margin: 0.85em 0 0.1em; font-size: 0.85em; font-weight: 700; letter-spacing: 0.07em; text-transform: uppercase; color: var(--faint); }
.ps-form label { display: grid; grid-template-columns: minmax(0, 1fr) 10.6em; align-items: center; gap: 0.5em; }
.ps-form span { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.ps-form i { display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.4em; border-radius: 50%; }
.ps-page .ps-form [aria-invalid="true"] { border-color: var(--bad); outline-color: var(--bad); background: #fff7f6; }
.ps-grid { display: grid; grid-auto-rows: max-content; align-items: center; gap: 0.23em; max-height: 22em; overflow: auto; scrollbar-width: thin; }
.ps-grid span { max-width: 7em; padding-right: 0.3em; }
.ps-grid .ps-corner { color: var(--faint); font-size: 0.85em; }
.ps-grid .ps-column { max-width: none; padding: 0; border-bottom: 2px solid var(--line); text-align: center; }
.ps-page .ps-grid input:not([type]) { width: 100%; padding: 0 0.2em; text-align: center; }
</style>
