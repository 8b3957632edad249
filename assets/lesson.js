// A lesson's figures. Those near the dials are fetched ahead, so a move rarely waits on the server.
(() => {
  const frames = new Map();
  let latest;

  function frame(plan, places) {
    const address = plan.address + places.join("-");
    if (!frames.has(address)) {
      const answer = fetch(address).then((got) => (got.ok ? got.text() : Promise.reject(got)));
      answer.catch(() => frames.delete(address));
      frames.set(address, answer);
    }
    return frames.get(address);
  }

  async function fetchAhead(plan, here) {
    const distance = (places) => places.reduce((sum, at, k) => sum + Math.abs(at - here[k]), 0);
    for (const places of plan.places.toSorted((a, b) => distance(a) - distance(b))) {
      if (latest !== here || !document.getElementById("lesson-sentence")) return;
      await frame(plan, places);
    }
  }

  const lesson = {
    async show(places, plan) {
      const { no_update: same } = window.dash_clientside;
      latest = places;
      try {
        // Parsed afresh, since Plotly writes into the figures that it is given.
        const { figures, sentence, link } = JSON.parse(await frame(plan, places));
        if (latest !== places) return same;
        fetchAhead(plan, places).catch(() => {});
        return [figures, sentence, link];
      } catch {
        return [same, "The server did not answer. Move a control to try again.", same];
      }
    },

    trial(clicks, plan) {
      plan.trial.forEach((value, number) => {
        window.dash_clientside.set_props({ type: "dial", number }, { value });
      });
      document.querySelector(".stage").scrollIntoView({ behavior: "smooth", block: "nearest" });
    },
  };
  window.dash_clientside = { ...window.dash_clientside, lesson };
})();
