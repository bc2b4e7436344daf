// The API reference: Swagger UI, with the playground's key and a player for answers that are audio.
import { findKey, forgetKey, storeKey } from "./key.js";

const SUFFIXES = { mpeg: "mp3", pcmu: "mulaw", pcma: "alaw" };
const HEADERLESS = ["pcm", "mulaw", "alaw"];

const afterwards = (effect) => (action) => (argument) => {
  action(argument);
  effect(argument);
};

const keptKey = {
  statePlugins: {
    auth: { wrapActions: { authorize: afterwards(({ key }) => storeKey(key.value)), logout: afterwards(forgetKey) } },
  },
};

/** Swagger UI's own player fetches the route again with a bare GET. This one plays the answer that came. */
const audioAnswers = {
  wrapComponents: {
    responseBody: (Original, { React: { createElement, useEffect, useMemo } }) => {
      function AudioAnswer({ content, url }) {
        const href = useMemo(() => URL.createObjectURL(content), [content]);
        useEffect(() => () => URL.revokeObjectURL(href), [href]);
        const subtype = content.type.split(/[/;]/)[1];
        const suffix = SUFFIXES[subtype] ?? subtype;
        const download = `${/\/(synthesize|speech)$/.test(url) ? "speech" : "sound"}.${suffix}`;
        const player = !HEADERLESS.includes(suffix) && createElement("audio", { controls: true, src: href });
        return createElement("div", { className: "audio-answer" }, player, createElement("a", { href, download }, `Save ${download}`));
      }
      return (props) => createElement(props.content?.type?.startsWith("audio/") ? AudioAnswer : Original, props);
    },
  },
};

/** Swagger UI fills a form's optional fields with 0 and "string", which the server refuses. They start blank instead. */
function withBlankFields(spec) {
  for (const operation of Object.values(spec.paths).flatMap(Object.values)) {
    const fields = operation.requestBody?.content["multipart/form-data"]?.schema.properties ?? {};
    for (const field of Object.values(fields)) {
      if (field.type === "array") field.default ??= [];
      else if (field.format !== "binary") field.examples ??= [field.default ?? ""];
    }
  }
  return spec;
}

function withoutBlankFields(request) {
  if (request.body instanceof FormData) {
    for (const [name, value] of [...request.body]) if (value === "") request.body.delete(name);
  }
  return request;
}

const reference = SwaggerUIBundle({
  url: "openapi.json",
  spec: withBlankFields(await (await fetch("openapi.json")).json()),
  requestInterceptor: withoutBlankFields,
  dom_id: "#reference",
  validatorUrl: null, // or Swagger UI may send the server's address to swagger.io
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  plugins: [keptKey, audioAnswers],
  onComplete: () => findKey((key) => reference.preauthorizeApiKey("key", key)),
});
