// Keeps each item's ruling in the browser, twice. localStorage is written at once, so it survives
// a reload, but reaches the disk seconds later. IndexedDB is on the disk when it says so, so it
// survives a crash. Each item has its own key, so two tabs do not overwrite each other.
class Keeper {
  constructor(page, onFailure) {
    this.prefix = `dxduck-review/${page}/`;
    this.onFailure = onFailure;
  }

  // Returns [name, value] for all that is kept, perhaps twice.
  async open() {
    const kept = [];
    try {
      const opening = indexedDB.open(this.prefix);
      opening.onupgradeneeded = () => opening.result.createObjectStore("kept");
      this.database = await this.#result(opening);
      kept.push(...(await this.#result(this.database.transaction("kept").objectStore("kept").getAll())));
    } catch {
      this.database = null;
    }
    try {
      for (const [key, text] of Object.entries(localStorage)) {
        if (key.startsWith(this.prefix)) kept.push(JSON.parse(text));
      }
    } catch {
      if (!this.database) this.onFailure();
    }
    return kept;
  }

  async keep(name, value) {
    let isKept = true;
    try {
      localStorage.setItem(this.prefix + name, JSON.stringify([name, value]));
    } catch {
      isKept = false;
    }
    try {
      const writing = this.database.transaction("kept", "readwrite", { durability: "strict" });
      writing.objectStore("kept").put([name, value], name);
      await new Promise((resolve, reject) => Object.assign(writing, { oncomplete: resolve, onabort: reject }));
    } catch {
      if (!isKept) this.onFailure();
    }
  }

  onOtherTab(listener) {
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.prefix) && newValue) listener(...JSON.parse(newValue));
    });
  }

  #result(request) {
    return new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = reject;
    });
  }
}
