// The document is what --format=json prints, with a few more keys for a run.

const data = JSON.parse(document.getElementById("data").textContent);
const draw = data.runs ? reportPage : data.points ? scalingPage : data.jobs ? replayPage : diffPage;
replace(document.querySelector("main"), draw(data));
