// The address holds all that is shown, so that Back, reload and bookmarks return to it:
// #section or #kind/name, and then ?view.column=value for each filter.

function currentAddress() {
  const [, kind, name, query] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?\??(.*)$/);
  const decoded = new URLSearchParams(`name=${name?.replace(/[+&]/g, encodeURIComponent)}`);
  return { kind, name: name && decoded.get("name"), query: new URLSearchParams(query) };
}

function pathOf(kind, name) {
  return name === undefined ? `#${kind}` : `#${kind}/${encodeURIComponent(name)}`;
}

function kindOf(name, link) {
  return link === "sample" ? link : data.pathways.has(name) ? "pathway" : "gene";
}

function linkTo(name, link) {
  return element("a", { href: pathOf(kindOf(name, link), name) }, name);
}

// Empty settings are left out. On the overview, the address moves to the view's section.
function rememberView(id, settings, section) {
  const { kind, name, query } = currentAddress();
  for (const [key, value] of Object.entries(settings)) {
    if (value) query.set(`${id}.${key}`, value);
    else query.delete(`${id}.${key}`);
  }
  const path = name === undefined ? pathOf(section) : pathOf(kind, name);
  history.replaceState(null, "", query.toString() ? `${path}?${query}` : path);
}
