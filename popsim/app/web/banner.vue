<template>
  <div class="ps-banner">
    <h1 :title="title">{{ title }}</h1>
    <p v-if="message" class="ps-message ps-error" role="alert">{{ message.text }}</p>
    <p v-else class="ps-description" :title="description">{{ description }}</p>
    <form v-if="action" data-lm-suppress-shortcuts @submit.prevent="act([entries])">
      <template v-for="field in action.fields">
        <select v-if="field.options" v-model="entries[field.key]" :key="field.key" :aria-label="field.label" :title="field.label">
          <option v-for="option in field.options" :key="option" :value="option">{{ option }}</option>
        </select>
        <input v-else v-model="entries[field.key]" :key="field.key" :aria-label="field.label" :title="field.label">
      </template>
      <button type="submit">{{ action.label }}</button>
    </form>
  </div>
</template>

<script>
module.exports = {
  data: () => ({ entries: {} }),
  created() {
    this.fill();
  },
  watch: {
    action() {
      this.fill();
    },
  },
  methods: {
    fill() {
      const fields = this.action ? this.action.fields : [];
      this.entries = Object.fromEntries(fields.map((field) => [field.key, field.value]));
    },
  },
};
</script>

<style id="popsim-banner">
.ps-banner { display: flex; flex: none; align-items: baseline; gap: 0.9em; padding-left: 0.2em; }
.ps-banner :is(h1, .ps-description) { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.ps-page .ps-banner h1 { margin: 0; font-size: 1.4em; font-weight: 700; letter-spacing: -0.01em; }
.ps-page .ps-description { flex: 1; margin: 0; color: var(--faint); }
.ps-banner form { display: flex; align-items: baseline; gap: 0.4em; }
.ps-page .ps-banner form :is(input, select) { height: 2.3em; max-width: 11em; background: white; }
.ps-banner input { width: 5.5em; text-align: right; }
.ps-page .ps-banner .ps-message { margin-left: auto; }
</style>
