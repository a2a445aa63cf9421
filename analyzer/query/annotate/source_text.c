#include "analyzer/query/annotate/source_text.h"

#include "analyzer/code/symbols/source_content.h"

#include <string.h>

struct source_texts {
    const struct experiment *experiment;
    char *folder;
    struct source_text *files;
};

struct source_texts *source_texts_create(const struct experiment *experiment, const char *folder)
{
    struct source_texts *texts = g_new(struct source_texts, 1);
    *texts = (struct source_texts){experiment, g_strdup(folder),
                                   g_new0(struct source_text, experiment->source_files->len)};
    return texts;
}

void source_texts_destroy(struct source_texts *texts)
{
    for (guint i = 0; i < texts->experiment->source_files->len; i++) {
        g_clear_pointer(&texts->files[i].lines, g_ptr_array_unref);
        g_free(texts->files[i].warning);
    }
    g_free(texts->files);
    g_free(texts->folder);
    g_free(texts);
}

/* Returns the path that was read, or NULL. Under `folder` it tries the whole of `path` first, and
 * then drops its leading folders one by one. */
static char *find_content(const char *folder, const char *path, struct source_content *content)
{
    for (const char *rest = folder && *path ? path : NULL; rest; rest = strchr(rest + 1, '/')) {
        g_autofree char *candidate = g_build_filename(folder, rest, NULL);
        if (source_content_read(candidate, content))
            return g_steal_pointer(&candidate);
    }
    return source_content_read(path, content) ? g_strdup(path) : NULL;
}

static char *warn_of_change(const struct source_file *file, const char *path,
                            const struct source_content *content)
{
    if (file->content_hash && file->content_hash != content->hash)
        return g_strdup_printf("%s has changed since the run: its lines may not match.", path);
    if (!file->content_hash && content->modified_unix_s > file->built_unix_s)
        return g_strdup_printf("%s is newer than the program: its lines may not match.", path);
    return NULL;
}

static void split_lines(const struct source_content *content, GPtrArray *lines)
{
    const char *end = content->text + content->size;
    for (const char *line = content->text; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const char *line_end = newline ? newline : end;
        g_ptr_array_add(lines, g_strchomp(g_strndup(line, (size_t)(line_end - line))));
        line = line_end + 1;
    }
}

const struct source_text *source_texts_get(struct source_texts *texts, uint32_t file)
{
    struct source_text *text = &texts->files[file];
    if (text->lines)
        return text;
    text->lines = g_ptr_array_new_with_free_func(g_free);
    const struct source_file *row = ROW(texts->experiment->source_files, source_file, file);
    const char *path = source_file_path(texts->experiment, file);
    struct source_content content;
    g_autofree char *found = find_content(texts->folder, path, &content);
    if (!found) {
        text->warning =
            g_strdup_printf("%s cannot be read: --source-dir=FOLDER says where it is now.", path);
        return text;
    }
    text->warning = warn_of_change(row, found, &content);
    split_lines(&content, text->lines);
    g_free(content.text);
    return text;
}
